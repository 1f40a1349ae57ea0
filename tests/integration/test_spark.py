import json
import shlex
import sys
from random import Random

import pytest

from online_regression import ExactRegression, GroupedRegression, OnlineRegression, fit_files, load
from tests.integration.support import EXAMPLES, example, printed_lines, run, wait_for

pytestmark = pytest.mark.integration

PARTITIONS, ROWS = 9, 15_000  # enough partitions for a tree, and more rows in each than in one Arrow batch
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.files.openCostInBytes": "1g",  # a partition for each file
}
READINGS = "mean_x", "mean_y", "ss_x", "slope", "intercept", "ss_error", "slope_stderr"


@pytest.fixture(scope="module", autouse=True)
def loopback():
    options = [word for name, value in SETTINGS.items() for word in ("--conf", f"{name}={value}")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYSPARK_SUBMIT_ARGS", shlex.join([*options, "pyspark-shell"]))
        yield


@pytest.fixture(scope="module")
def event_log(tmp_path_factory):
    return tmp_path_factory.mktemp("events")


@pytest.fixture(scope="module")
def spark(loopback, event_log):
    from pyspark.sql import SparkSession

    logging = {"enabled": "true", "dir": event_log.as_uri(), "compress": "false", "rolling.enabled": "false"}
    builder = SparkSession.builder.config(map={f"spark.eventLog.{name}": value for name, value in logging.items()})
    with builder.getOrCreate() as spark:
        yield spark


@pytest.fixture(scope="module")
def rows():
    """Host, nanoseconds that no double can hold, and a value that is sometimes null."""
    random, rows = Random(1), []
    for row in range(PARTITIONS * ROWS):
        host = random.randrange(5)
        used = None if row % 97 == 0 else (1 + host) * row / 1000 + random.gauss(0, 3)
        rows.append((f"host-{host}", 1_772_442_000 * 10**9 + row * 1001, used))
    return rows


@pytest.fixture(scope="module")
def exact(rows):
    hosts = GroupedRegression(ExactRegression())
    for host, time, used in rows:
        if used is not None:
            hosts.update(host, time, used)
    return hosts


@pytest.fixture(scope="module")
def frame(spark, rows, tmp_path_factory):
    import pyarrow.parquet

    folder = tmp_path_factory.mktemp("table")
    table = pyarrow.table(list(zip(*rows, strict=True)), names=["host", "time", "used"])
    for part in range(PARTITIONS):
        pyarrow.parquet.write_table(table.slice(part * ROWS, ROWS), folder / f"{part}.parquet")
    frame = spark.read.parquet(str(folder))
    assert frame.rdd.getNumPartitions() == PARTITIONS
    return frame


@pytest.fixture(scope="module")
def fit_frame():
    from docs.examples.spark_frame import fit_frame

    return fit_frame


def assert_agrees(model, expected):
    assert model.n == expected.n
    for name in READINGS:
        assert getattr(model, name) == pytest.approx(getattr(expected, name), rel=1e-12, abs=0), name


def traffic(spark, event_log, name, action):
    """The bytes that an action's tasks wrote to shuffles, and each of its last tasks' bytes for the driver."""
    spark.sparkContext.setJobGroup(name, name)
    action()
    spark.sparkContext.setJobGroup(f"after {name}", "")
    spark.range(1).collect()

    def events_once_logged():
        (path,) = event_log.glob("local-*")
        events = [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        return any(group_of(event) == f"after {name}" for event in events) and events

    def group_of(event):
        return event["Event"] == "SparkListenerJobStart" and event["Properties"].get("spark.jobGroup.id")

    events = wait_for(events_once_logged, "the job is in the event log")
    stages = {stage for event in events if group_of(event) == name for stage in event["Stage IDs"]}
    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd" and event["Stage ID"] in stages]
    shuffled = sum(task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
    return shuffled, [task["Task Metrics"]["Result Size"] for task in tasks if task["Task Type"] == "ResultTask"]


def test_the_whole_frame_agrees_with_exact_arithmetic(fit_frame, frame, exact):
    assert_agrees(fit_frame(frame, "time", "used"), exact.total())


def test_each_key_agrees_with_exact_arithmetic(fit_frame, frame, exact):
    hosts = fit_frame(frame, "time", "used", by="host")

    assert hosts.keys() == exact.keys()
    for host in exact:
        assert_agrees(hosts[host], exact[host])


def test_exact_models_have_the_same_bits_in_any_partitioning(fit_frame, frame, exact):
    assert fit_frame(frame.repartition(3), "time", "used", by="host", kind=ExactRegression) == exact


def test_only_states_cross_the_network_and_they_merge_in_a_tree(fit_frame, frame, spark, event_log):
    shuffled, results = traffic(spark, event_log, "fit", lambda: fit_frame(frame, "time", "used", by="host"))
    all_rows, _ = traffic(
        spark, event_log, "rows", lambda: frame.repartition(2).write.save(format="noop", mode="append")
    )

    assert 1 < len(results) < PARTITIONS
    assert shuffled > 0
    assert shuffled + sum(results) < all_rows / 20


@pytest.mark.parametrize("condition", ["false", "used > 1e9"])
def test_an_empty_frame_gives_an_empty_model(fit_frame, frame, condition):
    assert fit_frame(frame.where(condition).coalesce(2), "time", "used") == OnlineRegression()


def test_the_program_fits_a_timestamp_column_by_key(tmp_path):
    path, state = EXAMPLES / "latency.csv", tmp_path / "state.json"
    options = "--format", "csv", "-x", "unix_seconds(time)", "-y", "latency", "--by", "host", "--save", state
    done = run(example("spark_frame.py", path, *options), cwd=tmp_path)

    hosts, local = load(state)[0], fit_files(path, x="time", y="latency", by="host").model
    assert done.stdout.splitlines() == printed_lines(local)
    for host in local:
        assert_agrees(hosts[host], local[host])
