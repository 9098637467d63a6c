"""Pickling for what users hold, whose distributions are made of closures."""

import pickle


class Picklable:
    """Lets the standard `pickle`, and so joblib and multiprocessing, take closures along."""

    def __getstate__(self) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
