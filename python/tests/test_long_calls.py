"""Each call here would take from a minute to for ever."""

import itertools
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

import powm

N, LONG = 2**44_497 - 1, 2**2_000_000 - 1

CALLS: dict[str, Callable[[], object]] = {
    "pow": lambda: powm.pow(3, LONG, N),
    "pow, even": lambda: powm.pow(3, LONG, 2**30_000 * (2**30_000 - 1)),
    "one public power": lambda: powm.pow_vartime(3, LONG, N),
    "pow_batch_vartime": lambda: powm.pow_batch_vartime([(3, 2**4000, 2**4000 - 1)] * 30_000, threads=2),
    "is_probable_prime_vartime": lambda: powm.is_probable_prime_vartime(N),
    "pow_batch": lambda: powm.pow_batch([(3, LONG, N)] * 4),
    "pow_batch, threads": lambda: powm.pow_batch([(3, LONG, N)] * 4, threads=2),
    "pow_batch, short powers": lambda: powm.pow_batch([(3, 2**4000, 2**4000 - 1)] * 30_000, threads=2),
    "pow_vartime": lambda: powm.Modulus(N, "portable").pow_vartime(3, LONG),
    "multi_pow": lambda: powm.Modulus(N).multi_pow([(3, LONG)] * 3),
    "multi_pow_vartime": lambda: powm.Modulus(N).multi_pow_vartime([(3, 2**8000 - 1)] * 2000),
    "square_repeatedly": lambda: powm.Modulus(7).square_repeatedly(3, 2**63),
    "prove_vartime": lambda: powm.Modulus(2**2203 - 1).prove_vartime(3, 2**40),
    "a list of inverses": lambda: powm.Modulus(N).multi_pow([(3**9000, -1)] * 5000),
    "a batch of inverses": lambda: powm.pow_batch([(3**9000, -1, N)] * 5000),
    "FixedBase": lambda: powm.FixedBase(3, powm.Modulus(N, "portable"), 65_536),
    "FixedBase.pow": lambda: powm.FixedBase(3, N, 8).pow(LONG),
    "CrtModulus": lambda: powm.CrtModulus([N, 3]).pow(5, LONG),
    "CrtKey": lambda: powm.CrtKey([N, 3], 5, LONG).pow(5),
    "is_prime": lambda: powm.is_prime(N),
    "generate_safe_prime": lambda: powm.generate_safe_prime(16_384),
    "generate_safe_prime_vartime": lambda: powm.generate_safe_prime_vartime(16_384),
}


@pytest.fixture(autouse=True)
def ctrl_c() -> Iterator[None]:
    """A shell ignores this signal for a job in the background."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_the_call(thread: int, has_ended: threading.Event) -> None:
    """Waits until the call has begun, and then sends Ctrl-C."""
    while sys._current_frames()[thread].f_code.co_name != "<lambda>" and not has_ended.wait(0.001):
        pass
    if not has_ended.wait(0.15):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("name", CALLS)
def test_another_thread_runs_and_its_ctrl_c_ends_the_call(name: str) -> None:
    threads, has_ended = threading.active_count(), threading.Event()
    other = threading.Thread(target=interrupt_the_call, args=[threading.get_ident(), has_ended])
    other.start()
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            CALLS[name]()
    finally:
        has_ended.set()
        other.join()
    assert caught.traceback[-1].name == "<lambda>" and threading.active_count() == threads
    assert powm.pow(4, 13, 497) == 445


WATCHED: dict[str, Callable[[Callable[[float], None]], object]] = {
    "square_repeatedly": lambda watch: powm.Modulus(7).square_repeatedly(3, 2**50, progress=watch),
    "prove_vartime": lambda watch: powm.Modulus(2**2203 - 1).prove_vartime(3, 2**40, progress=watch),
    "generate_safe_prime": lambda watch: powm.generate_safe_prime(8192, progress=watch),
    "generate_rsa_primes": lambda watch: powm.generate_rsa_primes(16_384, safe=True, progress=watch),
}


@pytest.mark.parametrize("name", WATCHED)
def test_progress_ends_a_call_on_another_thread(name: str) -> None:
    def watch(progress: float) -> None:
        if progress > 0:
            raise TimeoutError(progress)

    with ThreadPoolExecutor() as pool:
        error = pool.submit(WATCHED[name], watch).exception()
    assert isinstance(error, TimeoutError) and error.args[0] < 1


@pytest.mark.parametrize("threads", [1, 2])
def test_progress_ends_a_batch_on_another_thread(threads: int) -> None:
    def watch(_: float) -> None:
        raise TimeoutError

    with ThreadPoolExecutor() as pool:
        call = pool.submit(powm.pow_batch, [(3, LONG, N)] * 64, threads=threads, progress=watch)
    assert isinstance(call.exception(), TimeoutError)


def test_a_handler_may_use_powm_and_let_the_call_go_on() -> None:
    answers: list[int] = []

    def handle(*_: object) -> None:
        answers.append(powm.pow(3, 2**2203 - 2, 2**2203 - 1))
        if len(answers) == 2:
            raise TimeoutError
        signal.setitimer(signal.ITIMER_REAL, 0.01)

    signal.signal(signal.SIGALRM, handle)
    with pytest.raises(TimeoutError):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        powm.pow(3, LONG, N)
    assert answers == [1, 1]


def test_a_signal_ends_an_endless_iterable() -> None:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        powm.pow_batch(itertools.repeat((2, 3, 5)))


def test_python_exits_cleanly_while_a_daemon_thread_works() -> None:
    program = """
import threading, time, powm
threading.Thread(target=powm.Modulus(7).square_repeatedly, args=(3, 2**63), daemon=True).start()
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
slow = Slow()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
