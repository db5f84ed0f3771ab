from pathlib import Path

import hypothesis
import matplotlib
import pytest

import spikebits as sb

matplotlib.use("Agg")
hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside recordings and golden values, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("outside recordings and golden values are not beside this checkout")
    return folder


@pytest.fixture(params=sb.build_info().instruction_sets)
def instruction_set(request):
    with sb.use_instruction_set(request.param):
        yield request.param


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
