"""What release 0.1.0 (commit 7adddfc) gave its users, and every later one must give.

These tests use the public surface alone, and no helper from outside this folder. `saved/` and
`pinned/` were written by the release, as `record.py` describes: never write them again.
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.pins")
