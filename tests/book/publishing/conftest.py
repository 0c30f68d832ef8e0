import pytest


@pytest.fixture(scope="session")
def demo(tmp_path_factory, biasbook):
    """The whole demo, built outside the checkout, beside a helpers.py and a broken `python3` kernel, with no PATH."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "kernels/python3").mkdir(parents=True)
    (folder / "kernels/python3/kernel.json").write_text('{"argv": ["absent"], "display_name": "x"}', "utf-8")
    (folder / "helpers.py").write_text("raise SystemExit('The user has a helpers.py too.')", "utf-8")
    done = biasbook(folder, "build", env={"JUPYTER_PATH": str(folder), "PATH": str(folder)})
    assert done.stdout.splitlines()[-1] == str(folder / "runs/demo/html/index.html")
    return folder / "runs/demo"
