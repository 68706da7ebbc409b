"""Threads and the libraries that use them work in the sandbox, and its limits still hold."""

import sys
from dataclasses import replace
from textwrap import dedent, indent

import pytest

from gradeck.courses import find_course
from grader.engine import Grader
from grader.limits import Limits
from tests.grader.conftest import submission

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture(scope="module")
def confined():
    with Grader(find_course(None), "required") as grader:
        yield grader


def verdict(grader, body):
    """Of a right answer that first runs `body`. The loader leaves `load`'s libraries alone."""
    code = (
        "import ctypes, mmap, os, threading, time\n"
        "from importlib import import_module as load\n"
        "from concurrent.futures import ThreadPoolExecutor\n"
        f"def neuron(X, w, b, phi):\n{indent(dedent(body), '    ')}\n    return phi(X @ w + b)"
    )
    return grader.check(submission(code), ["neuron"]).tasks[0]


WORKING = {
    "pool": """
        everyone = threading.Barrier(100)
        with ThreadPoolExecutor(100) as pool:
            assert len(list(pool.map(lambda _: everyone.wait(), range(100)))) == 100
        """,
    "multiprocessing's threads": """
        with load("multiprocessing.pool").ThreadPool(2) as pool:
            assert pool.map(abs, [1, -2]) == [1, 2]
        queue = load("multiprocessing").Queue(1)
        queue.put(3)
        assert queue.full() and queue.get() == 3
        """,
    "sqlite": "load('sqlite3').connect('runs.db').execute('create table if not exists t(a)')",
    "what scikit-learn asks of the system": "assert 'libc' in open('/proc/self/maps').read()",
    "asyncio": """
        asyncio = load("asyncio")
        assert asyncio.run(asyncio.to_thread(abs, -1)) == 1
        """,
    "rich": "assert sum(load('rich.progress').track(range(4))) == 6",
    "tempfile": """
        tempfile = load("tempfile")
        with tempfile.TemporaryDirectory(), tempfile.NamedTemporaryFile() as file:
            file.write(b"x")
        """,
    "matplotlib": """
        plt = load("matplotlib.pyplot")
        if not os.path.exists("loss.png"):
            plt.plot([1, 2])
            plt.savefig("loss.png")
            plt.show()
        """,
    "what PyTorch asks of the system": """
        os.sched_setaffinity(0, os.sched_getaffinity(threading.get_native_id()))
        cache = os.path.join(load("tempfile").gettempdir(), load("getpass").getuser())
        os.makedirs(cache, exist_ok=True)
        assert open("/proc/cpuinfo").read()
        mmap.mmap(-1, 2**32, mmap.MAP_PRIVATE, mmap.PROT_READ).close()  # as large as its code
        """,
}


@pytest.mark.parametrize("name", WORKING)
def test_ordinary_code_works_confined(confined, name):
    task = verdict(confined, WORKING[name])
    assert task.status == "passed", task.message


def test_a_thread_is_confined_too(confined, tmp_path):
    (tmp_path / "marks").write_text("secret")
    task = verdict(confined, f"ThreadPoolExecutor().submit(open, '{tmp_path}/marks').result()")
    assert "PermissionError" in task.message


def test_the_number_of_threads_is_bounded(confined):
    body = """
        for _ in range(300):
            threading.Thread(target=time.sleep, args=(60,)).start()
        time.sleep(60)
        """
    assert "more than 256 threads" in verdict(confined, body).message


def test_cpu_time_counts_in_every_thread_even_with_the_timer_off(grader):
    body = """
        load("signal").setitimer(2, 0)
        ThreadPoolExecutor().submit(exec, "while True: pass").result()
        """
    assert "1 s of CPU time" in verdict(grader, body).message


def test_memory_is_bounded_by_what_the_code_allocates():
    read_only = """
        kept = []
        for _ in range(8):
            kept.append(np.ones(2**22))
            start = ctypes.c_void_p(kept[-1].ctypes.data & -mmap.PAGESIZE)
            ctypes.CDLL(None).mprotect(start, 2**25, mmap.PROT_READ)
        time.sleep(60)
        """
    with Grader(replace(find_course(None), limits=Limits(memory_mb=100)), "required") as grader:
        assert verdict(grader, "np.empty(50 * 2**20, 'u1')").status == "passed"
        in_a_thread = "ThreadPoolExecutor().submit(bytearray, 120 * 2**20).result()"
        assert "MemoryError" in verdict(grader, in_a_thread).message
        assert "more than 100 MB" in verdict(grader, read_only).message


@pytest.mark.parametrize(
    ("action", "named"),
    [
        ("load('multiprocessing').Pool(2)", "start a process"),
        ("load('concurrent.futures').ProcessPoolExecutor().submit(abs, 1)", "start a process"),
        ("load('subprocess').run(['/bin/true'])", "start a process"),
        ("load('socket').socket()", "use the network"),
        ("open('/etc/passwd')", "None"),
        ("1 / 0", "None"),
    ],
)
def test_a_refusal_is_told_from_a_mistake(confined, action, named):
    body = f"""
        try:
            {action}
        except Exception as error:
            said = load("sys").modules["grader.sandbox.worker.limits"].refused(error)
        raise ValueError(said)
        """
    assert f"ValueError: {named}" in verdict(confined, body).message
