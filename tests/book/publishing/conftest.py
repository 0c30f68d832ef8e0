import pytest


@pytest.fixture(scope="session")
def demo(tmp_path_factory, biasbook):
    """The whole demo, built outside the checkout, beside a broken `python3` kernel and with nothing on the PATH."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "kernels/python3").mkdir(parents=True)
    (folder / "kernels/python3/kernel.json").write_text('{"argv": ["absent"], "display_name": "x"}', "utf-8")
    done = biasbook(folder, "build", env={"JUPYTER_PATH": str(folder), "PATH": str(folder)})
    assert done.stdout.splitlines()[-1] == str(folder / "runs/demo/html/index.html")
    return folder / "runs/demo"
