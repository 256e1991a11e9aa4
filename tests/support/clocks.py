"""A host clock that is wrong, for every Python process that is started with its `environment`."""

AT_START_UP = """
import pathlib, time
true_time, error = time.time, pathlib.Path(__file__).with_name("clock-error")
time.time = lambda: true_time() + float(error.read_text())
"""


class WrongClock:
    def __init__(self, folder, ahead_s=0):
        self._folder, self.environment = folder, {"PYTHONPATH": str(folder)}
        (folder / "sitecustomize.py").write_text(AT_START_UP)
        self.set_ahead(ahead_s)

    def set_ahead(self, seconds):
        (self._folder / "next").write_text(str(seconds))
        (self._folder / "next").replace(self._folder / "clock-error")
