import pytest

from spikebits.batch import outputs, workers


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    """Work in an empty folder, and spare the time that figures take."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(outputs, "figure_png", lambda study: b"figure")


@pytest.fixture
def performed(monkeypatch):
    """The tasks performed in this process."""
    tasks, perform = [], workers.perform
    monkeypatch.setattr(
        workers, "perform", lambda task, job: tasks.append(task) or perform(task, job)
    )
    return tasks
