"""Threads, signals and forks. What could take an interpreter down runs in one of its own."""

import os
import signal
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from heatwalk import DiffusionMap

posix = pytest.mark.skipif(os.name != "posix", reason="needs named pipes and signals")


@posix
def test_python_runs_during_a_fit_and_ctrl_c_ends_it(model, sheet, tmp_path):
    # The fit cannot end while the pipe is open, so only a signal brings it back.
    os.mkfifo(tmp_path / "pipe.csv")
    returned = threading.Event()

    def interrupt():
        with (tmp_path / "pipe.csv").open("w"):
            os.kill(os.getpid(), signal.SIGUSR1)
            returned.wait()

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        DiffusionMap().fit(tmp_path / "pipe.csv")
    returned.set()
    thread.join()
    signal.signal(signal.SIGUSR1, before)
    assert_array_equal(DiffusionMap(6).fit_transform(sheet), model.embedding_)


def test_progress_is_shown_only_when_asked(sheet, capfd):
    DiffusionMap(2).fit(sheet)
    assert capfd.readouterr() == ("", "")
    DiffusionMap(2, verbose=True).fit(sheet)
    out, shown = capfd.readouterr()
    assert out == ""
    assert 0 < shown.index("points") < shown.index("kernel") < shown.index("solve")
    assert shown.endswith("\n")


def test_threads_share_a_model(model, sheet):
    results = {}
    threads = [
        threading.Thread(
            target=lambda i=i: results.update({i: model.transform(sheet[i::6] + 0.01)})
        )
        for i in range(6)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    whole = model.transform(sheet + 0.01)
    assert np.all([np.array_equal(results[i], whole[i::6]) for i in range(6)])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux guards a budget by faults")
def test_a_budget_survives_forks_and_the_fault_handler_which_still_reports_crashes(python):
    done = python(
        """
        import ctypes, faulthandler, os, pickle, resource
        import numpy as np
        from heatwalk import DiffusionMap

        points = np.random.default_rng(0).random((3000, 2)) * [2, 1]
        expected = DiffusionMap(3).fit(points).transform(points + 0.001)
        budget = DiffusionMap(3, n_jobs=2).estimate(points)["smallest_budget"]
        options = DiffusionMap(3, n_jobs=2, memory=budget)

        def check(model):
            assert np.array_equal(model.transform(points + 0.001), expected)

        faulthandler.enable()
        check(options.fit(points))
        assert "(deleted)" in open("/proc/self/maps").read()
        options.save("m.hw")
        import heatwalk
        for switch in [faulthandler.disable, faulthandler.enable]:
            untouched = heatwalk.load("m.hw", memory=budget, n_jobs=2)
            switch()
            check(untouched)
            check(options.fit(points))

        if (child := os.fork()) == 0:
            check(options)
            check(pickle.loads(pickle.dumps(options)))
            check(options.fit(points))
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        check(options)

        print("all well", flush=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
        """,
        status=-signal.SIGSEGV,
    )
    assert done.stdout == "all well\n"
    assert done.stderr.count("Segmentation fault") == 1
