"""Real worker processes that can be made to die, stop or lose a reply at a chosen step.

They are forked, so that a new one is ready at once. Use this only in a process with no threads.
"""

import logging
import os
import signal
import threading
import traceback
from multiprocessing.sharedctypes import RawArray

import redis
from redis.connection import AbstractConnection

from lupanews import Client
from lupanews.flow.intake import Intake
from lupanews.flow.worker import Worker
from lupanews.tree.tree import Tree

PLACES = {
    "intake": (Intake, "accept"),
    "ranking": (Worker, "_do"),
    "split": (Tree, "_split"),
    "rebuild": (Intake, "analyse_again"),
}
LOST_REPLY = 0
_OFF, _COUNTING = -1, -2
_PLACE, _STEPS, _ACTION, _SPRUNG = range(4)


class Crew:
    def __init__(self, url):
        self._url, self.pids = url, []
        self._trap = RawArray("i", [_OFF, 0, 0, 0])

    def hire(self):
        if not (pid := os.fork()):
            self._work()
        self.pids.append(pid)

    def dismiss(self):
        for pid in self.pids:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        self.pids = []

    def set_trap(self, place, steps, action):
        """Some of Redis's replies after it comes to a place, a worker gets a signal."""
        self._trap[_STEPS:] = [steps, action, 0]
        self._trap[_PLACE] = list(PLACES).index(place)

    def victim(self):
        """Return the worker that has sprung the trap, once its signal has taken effect."""
        if (pid := self._trap[_SPRUNG]) and self._trap[_ACTION] != LOST_REPLY:
            _, status = os.waitpid(pid, os.WUNTRACED)
            if not os.WIFSTOPPED(status):
                self.pids.remove(pid)
        return pid

    def check_alive(self):
        for pid in self.pids:
            if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                raise AssertionError("a worker ended by itself")

    def _work(self):
        try:
            logging.disable(logging.WARNING)
            for number, (owner, name) in enumerate(PLACES.values()):
                setattr(owner, name, self._watched(getattr(owner, name), number))
            AbstractConnection.read_response = self._counted(AbstractConnection.read_response)
            while True:
                try:
                    Worker(Client(self._url).store).run()
                except redis.ConnectionError:
                    continue  # It started while Redis was away.
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _watched(self, function, place):
        def watched(*args, **options):
            if self._trap[_PLACE] == place:
                self._trap[_PLACE] = _COUNTING * os.getpid()
                self._step()
            return function(*args, **options)

        return watched

    def _counted(self, read_response):
        def counted(connection, *args, **options):
            reply = read_response(connection, *args, **options)
            if self._step():
                connection.disconnect()
                raise redis.ConnectionError("the reply was lost")
            return reply

        return counted

    def _step(self):
        """Spring the trap if its time has come. Tell whether a reply is to be lost."""
        trap, pid = self._trap, os.getpid()
        is_main = threading.current_thread() is threading.main_thread()
        if not (is_main and trap[_PLACE] == _COUNTING * pid):
            return False
        trap[_STEPS] -= 1
        if trap[_STEPS] >= 0:
            return False
        action = trap[_ACTION]
        trap[_PLACE], trap[_SPRUNG] = _OFF, pid
        if action != LOST_REPLY:
            os.kill(pid, action)
        return action == LOST_REPLY
