"""The child process of a `VersionWorker`: it runs the pickled calls on its standard input."""

import pickle
import sys
from contextlib import redirect_stdout


def serve_requests() -> None:
    responses = sys.stdout.buffer
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        with redirect_stdout(sys.stderr):
            value = function(*arguments)
        pickle.dump(value, responses)
        responses.flush()


if __name__ == "__main__":
    serve_requests()
