"""The public grouped studies: how each is read and asked about, and what the field's standard method scores on it."""

from dataclasses import dataclass, field

from harness import data_folder

# Whole data sets, drawn at random before the default's budgets and weights were last chosen. They had no say in those.
SET_ASIDE = ("cassava", "eeg_alcohol", "gudb", "ssvep", "tablets_nir")


@dataclass(frozen=True)
class Study:
    file: str
    reading: dict
    standard: float  # the best of a few, picked in hindsight
    asking: dict = field(default_factory=dict)

    @property
    def is_set_aside(self):
        return self.file.partition("/")[0] in SET_ASIDE

    def read(self):
        import unfool

        return unfool.read(data_folder() / self.file, **self.reading, new=self.asking.get("new", ()))

    def words(self):
        """For the command."""
        return [data_folder() / self.file, *(f"--{option}={value}" for option, value in self.reading.items())]


def spectra(file, label, subject, standard, **more):
    return Study(file, {"kind": "spectra", "label": label, "subject": subject, **more}, standard)


SMALL = {
    "gudb": Study("gudb/manifest.csv", {"kind": "peaks", "rate": 250}, 0.56),
    "chf_nsr": Study("chf_nsr/manifest.csv", {"kind": "rr"}, 0.86),
    "watch": Study("watch/manifest.csv", {"rate": 50}, 0.88),
    "eeg_alcohol": Study("eeg_alcohol/manifest.csv", {"rate": 256}, 0.65),
    "daily_sports": Study("daily_sports/manifest.csv", {"rate": 25}, 0.79),
    "parkinsons": Study("parkinsons/parkinsons_with_subject.csv", {"label": "status"}, 0.67),
    "tablets_nir": spectra("tablets_nir/tablets.csv", "type", "batch", 0.93, ignore="tablet,active_pct,scale"),
    "mayonnaise": spectra("mayonnaise/mayonnaise.csv", "oil_type", "sample", 0.99, ignore="set"),
}
ARITHMETIC, MYO = {"label": "task", "kind": "eeg", "window": 4}, {"kind": "emg", "rate": 200, "window": 0.25}
BEATS = "N=N,L=N,R=N,e=N,j=N,A=S,a=S,J=S,S=S,V=V,E=V"
PERSONAL = {"new": "session", "personal": True}
STUDIES = SMALL | {
    "eeg_arithmetic, EEG": Study("eeg_arithmetic", ARITHMETIC, 0.67),
    "eeg_arithmetic, adapted": Study("eeg_arithmetic", ARITHMETIC, 0.80, {"adapt": True}),
    "eeg_arithmetic, ECG": Study("eeg_arithmetic", {"label": "task", "kind": "ecg"}, 0.66),
    "ssvep": Study("ssvep/manifest.csv", {"kind": "eeg", "epoch": "2:4"}, 0.71),
    "muse_p300, personal": Study(
        "muse_p300/manifest.csv", {"kind": "eeg", "epoch": "0:0.8", "classes": "1=other,2=target"}, 0.55, PERSONAL
    ),
    "myo": Study("myo/manifest.csv", MYO, 0.78),
    "myo, personal": Study("myo/manifest.csv", MYO, 0.97, PERSONAL),
    "mitdb": Study("mitdb/manifest.csv", {"kind": "ecg", "epoch": "-0.25:0.45", "classes": BEATS}, 0.63),
    "corn, protein": spectra("corn/corn.csv", "protein", "sample", 0.93),
    "cassava, carotene": spectra("cassava/cassava.csv", "tbc", "year", 0.86),
    "porkfat, iodine value": spectra("porkfat/porkfat.csv", "IV", "pig", 0.63),
    "tablets_nir, content": spectra("tablets_nir/tablets.csv", "active_pct", "batch", 0.93),
    "parkinsons_updrs": Study(
        "parkinsons_updrs/parkinsons_updrs.tsv",
        {"label": "total_UPDRS", "subject": "subject#", "ignore": "motor_UPDRS"},
        -0.11,
    ),
}
