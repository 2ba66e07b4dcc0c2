from controller.export import spool


def test_files_come_back_whole_after_they_have_left_the_memory(monkeypatch):
    monkeypatch.setattr(spool, "_MOST_IN_MEMORY", 10)
    files = spool.Spool()
    files |= {"a": b"first", "empty": b"", "b": b"old"}
    assert files["a"] == b"first"
    files |= {"long": bytes(range(256)), "b": b"new"}
    assert dict(files) == {"a": b"first", "empty": b"", "b": b"new", "long": bytes(range(256))}
