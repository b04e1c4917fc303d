"""Leases whose holders are on another node."""

import socket

import pytest

from mpimutsel.errors import MpimutselError
from mpimutsel.store import lease
from mpimutsel.store.lease import Lease


def test_a_lease_left_on_another_node_lapses(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "LAPSES_AFTER", 1.5)
    with Lease(tmp_path).held(print):
        left = (tmp_path / lease.NAME).read_text()
    assert socket.gethostname() in left
    (tmp_path / lease.NAME).write_text(left.replace(socket.gethostname(), "another-node"))
    said = []
    with Lease(tmp_path).held(said.append) as taken:
        taken.confirm()
    assert "Waiting" in said[0]
    assert not list(tmp_path.iterdir())


def test_a_holder_that_was_taken_for_dead_writes_no_more(tmp_path):
    with Lease(tmp_path).held(print) as first:
        (tmp_path / lease.NAME).unlink()
        with Lease(tmp_path).held(print), pytest.raises(MpimutselError, match="taken over"):
            first.confirm()
