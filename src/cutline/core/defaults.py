"""Default values of the options that several layers accept."""

DEFAULT_TIME_LIMIT = 60  # seconds
DEFAULT_SEED = 0
ALL_CORES = -1  # as n_jobs
DEFAULT_MAX_CONDITIONS = 5  # of a scorecard
DEFAULT_MAX_POINTS = 5  # for one condition of a scorecard
