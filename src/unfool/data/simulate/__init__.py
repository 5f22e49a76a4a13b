"""Seeded simulated studies and processes."""

from unfool.lazy import exports

_HOMES = {
    "heart_study": "hearts",
    "sensor_study": "sensors",
    **dict.fromkeys(
        ("arma", "logistic", "weierstrass", "cauchy", "farima", "fbm", "mackey_glass", "two_groups", "PROCESSES"),
        "processes",
    ),
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
