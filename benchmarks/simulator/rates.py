"""The model's rates. They are guesses at a real platform, made before any score was seen.

Changing one to move a score makes the score worthless.
"""

HOUR, DAY = 60, 1_440

# The healthy history, and then the day that is scored.
LIVE_FROM = 3 * DAY
LIVE_UNTIL = 4 * DAY

# The estate. Layers are loads, staging, two of models, marts and exports.
JOBS_PER_DOMAIN = 170
LAYER_SHARES = (0.15, 0.2, 0.2, 0.2, 0.17, 0.08)
INPUT_COUNTS = {1: 0.4, 2: 0.3, 3: 0.2, 5: 0.1}
JOBS_PER_HUB = 250
INPUT_IS_HUB = 0.15
INPUT_IS_FOREIGN = 0.05
LOAD_PERIODS = {HOUR: 0.2, 6 * HOUR: 0.2, DAY: 0.6}
KEEPS_PERIOD_OF_INPUT = 0.7
MEDIAN_DURATION = 5
STARTS_DAG = 0.2
JOINS_DAG_OF_INPUT = 0.6
LARGEST_DAG = 12
WATCHED = 0.1
MART_HAS_DASHBOARD = 0.5
TEST_COUNTS = {0: 0.4, 1: 0.3, 2: 0.2, 3: 0.1}
TEST_IS_FRESHNESS = 0.25
# The other content tests run straight after each write.
TEST_IS_SCHEDULED = 0.3
TEST_LAG = (30, 4 * HOUR)
TEST_IS_WARN = 0.15
COLLECTOR_PERIOD = 2 * HOUR

# What a job does when an input was not written. Within a DAG it is always skipped.
FAILS_ON_MISSING = 0.45
SKIPS_ON_MISSING = 0.15
# Each is drawn once for a fault and a job or test, so that a failure repeats until the repair.
FAILS_ON_STALE = 0.15
FAILS_ON_BAD = 0.25
PASSES_BAD_ON = 0.8
READS_DROPPED_COLUMN = 0.6
TEST_SEES_BAD = 0.5
TEST_SEES_STALE = 0.1
TEST_READS_DROPPED_COLUMN = 0.2

# Planted faults: 12 in 2,000 jobs, and never fewer than one of each kind.
JOBS_PER_FAULT = 167
FAULTS_BEGIN_WITHIN = 10 * HOUR
REPAIR_AFTER_DETECTION = (2 * HOUR, 6 * HOUR)
RERUN_AFTER = (2, 15)

# Of jobs and of tests.
CHRONIC_JOBS = 0.005
CHRONIC_TESTS = 0.015
# Of runs.
JOB_NOISE = 0.003
TEST_NOISE = 0.002
WARN_TEST_NOISE = 0.01
NOISE_LASTS = (15, 90)

REPORT_IS_LATE = 0.2
USUAL_DELAY = 1
LONGEST_DELAY = 10
