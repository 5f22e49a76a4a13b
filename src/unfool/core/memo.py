"""Computing a thing once, however many threads ask for it."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Remembers results by key. They are left out of pickles, so that equal objects hash and travel alike."""

    def once(self, key: object, compute: Callable[[], T]) -> T:
        memo = vars(self).setdefault("_memo", {})
        lock, result = memo.get(key) or memo.setdefault(key, (threading.Lock(), []))
        if not result:
            with lock:
                if not result:
                    result.append(compute())
        return result[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_memo"}
