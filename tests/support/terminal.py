"""A command on a terminal, as its user sees it."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

# Tests that were started in the background ignore SIGINT, and their children would too.
HEEDING_CTRL_C = ("env", "--default-signal=INT")


def on_terminal(command, *, answers=None, interrupt_at=None, **options):
    """Its exit status and screen. `answers` are typed at their prompts, and Ctrl-C once `interrupt_at` is shown."""
    screen, terminal = pty.openpty()
    answers, shown = dict(answers or {}), b""
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen([*HEEDING_CTRL_C, *command], start_new_session=True, **streams, **options) as process:
        os.close(terminal)
        try:
            # Linux ends a terminal's output with an error.
            with suppress(OSError):
                while more := os.read(screen, 4096):
                    shown += more
                    for prompt in [prompt for prompt in answers if prompt.encode() in shown]:
                        os.write(screen, f"{answers.pop(prompt)}\n".encode())
                    if interrupt_at and interrupt_at.encode() in shown:
                        os.killpg(process.pid, signal.SIGINT)
                        interrupt_at = None
            return process.wait(60), shown.decode()
        finally:
            process.kill()
            os.close(screen)
