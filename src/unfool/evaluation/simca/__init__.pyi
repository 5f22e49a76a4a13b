from .study import simca_study as simca_study
