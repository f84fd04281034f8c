import time
from concurrent.futures import ThreadPoolExecutor

from coolward.daemon.operator.web.pace import give_way


def test_a_thread_that_gives_way_gets_a_fifth_of_the_time_after_a_short_burst():
    def work():
        give_way()
        began, began_s = time.monotonic(), time.thread_time()
        while time.thread_time() - began_s < 0.06:
            give_way()
        return time.monotonic() - began

    with ThreadPoolExecutor() as pool:
        assert pool.submit(work).result() > 0.2
