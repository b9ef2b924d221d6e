"""What the wheel ships, and what its manual shows."""

import doctest
import inspect
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import phe
import pytest

import powm


def test_the_stubs_match_the_module(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "powm"], cwd=tmp_path, check=True)


def test_everything_public_has_a_docstring() -> None:
    things = [powm, *(getattr(powm, name) for name in powm.__all__ if name != "__version__")]
    members = [m for c in things if inspect.isclass(c) for name, m in vars(c).items() if name[0] != "_"]
    assert len(members) > 15 and all(thing.__doc__ for thing in things + members)
    assert powm.__version__ == metadata.version("powm")


def test_the_manuals_examples(monkeypatch: pytest.MonkeyPatch) -> None:
    # An example replaces these, and this puts them back.
    monkeypatch.setattr(phe.paillier, "powmod", phe.paillier.powmod)
    manual = (Path(__file__).parent.parent / "README.md").read_text().replace("```\n", "\n")
    failed, tried = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(manual, {}, "manual", None, 0)
    )
    assert failed == 0 and tried > 10 and phe.paillier.powmod is powm.pow


def test_paillier_ciphertexts_pass_between_gmpy2_and_powm(monkeypatch: pytest.MonkeyPatch) -> None:
    public, private = phe.generate_paillier_keypair(n_length=1024)
    theirs = public.encrypt(-2.5)
    with monkeypatch.context() as patch:
        patch.setattr(phe.paillier, "powmod", powm.pow)
        ours = public.encrypt(7) * -3 + theirs
        assert private.decrypt(ours) == -23.5
    assert private.decrypt(ours) == -23.5
