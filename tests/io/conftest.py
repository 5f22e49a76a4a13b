import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a named file, and give its path."""

    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
