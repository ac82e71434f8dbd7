"""A server that breaks the contract is named, and the run is as if it never had."""

import itertools
import unittest

import punctuate
from programs import Programs, eventually
from punctuate.v1.learner_pb2 import RobotStatus
from punctuate.v1.world_pb2 import Event, Trace
from rogue import Rogue


def setting(field, value):
    return lambda events: setattr(events[1].episode, field, value)


def tracing(values):
    return lambda events: events[1].episode.trace.values.extend(values)


FAULTS = [
    ("impossible score nan", setting("score", float("nan"))),
    ("impossible score 1e+308", setting("score", 1e308)),
    ("too few episodes", lambda events: events.pop()),
    ("too few episodes", lambda events: events.clear()),
    ("of trial 999 in place of", setting("trial_id", 999)),
    ("in place of episode", lambda events: events.reverse()),
    ("the outcome is not SCORED", setting("outcome", 0)),
    ("0 measurements in place of 1", lambda events: events[0].episode.ClearField("measurements")),
    ("not rows of its 2 trace_channels", tracing([1])),
    ("infinite trace", tracing([1, float("inf")])),
    ("live row of 1 values", lambda events: events.insert(0, Event(live=Trace(values=[1])))),
    ("robot_state and start of more", setting("robot_state", bytes(1 << 20))),
    ("an episode of 17 MiB", setting("robot_state", bytes(17 << 20))),
    ("larger than max", setting("robot_state", bytes(65 << 20))),
    ("division by zero", lambda events: 1 / 0),
]
SMALL = ("--set=generations=30", "--set=executor_timeout=15s", "--set=retest_episodes=0")


class Misbehaving(Programs):
    def outcome(self, name):
        run = punctuate.load_run(self.folder / name)
        return run.champion, run.generations, run.trials, run.ledger.robot_microseconds

    def faults(self, server):
        return [*FAULTS, ("it hangs: it was silent for", lambda events: server.ended.wait())]

    def test_a_robot_is_rested_until_it_is_put_right(self):
        server = Rogue(self)
        flags = ("--robot", server.address, "--strategy", "robot_only", *SMALL)
        self.learn(*flags, run="clean").summary()
        faults = [*self.faults(server), ("took no robot_seconds", setting("robot_seconds", 0))]
        # Every other call is clean, so that each fault meets a whole generation.
        spoilers = itertools.chain.from_iterable((spoil, len) for _, spoil in faults)
        server.spoil_events = lambda events: next(spoilers, len)(events)
        process = self.learn(*flags)
        with punctuate.Learner(process.address) as learner:
            for number, (message, _) in enumerate(faults, 1):
                eventually(lambda: process.err.count("has a fault") == number)
                robot = eventually(lambda: [
                    robot for robot in learner.status().robots if robot.state == RobotStatus.FAULT
                ])[0]
                self.assertEqual(robot.address, server.address)
                self.assertIn(message, robot.reason)
                learner.carry_on()
        process.summary()
        self.assertEqual(self.outcome("run"), self.outcome("clean"))

    def test_a_model_ends_the_run_ready_to_resume(self):
        server = Rogue(self)
        flags = ("--model", server.address, "--strategy", "model_only", *SMALL)
        self.learn(*flags, run="clean").summary()
        faults = [
            *self.faults(server),
            ("too many episodes", lambda events: events.append(events[0])),
            ("it asked for help:  [2Jlift me", lambda e: e.insert(0, Event(help="\033[2Jlift me"))),
        ]
        for number, (message, server.spoil_events) in enumerate(faults):
            process = self.resume() if number else self.learn(*flags)
            self.assert_fails(process, 1, message)
            self.assertIn(f"the model at {server.address} failed", process.err)
        server.spoil_events = None
        self.resume().summary()
        self.assertEqual(self.outcome("run"), self.outcome("clean"))

    def test_one_bad_reply_does_not_bend_a_fit(self):
        server = Rogue(self)
        server._description.compute_seconds = 1
        flags = ("--model", server.address, "--robot", server.address, "--budget", "12s", *SMALL)
        self.learn(*flags, run="clean").summary()
        fits = itertools.count()

        def spoil(request):
            replay = request.batch.ensemble and request.batch.trials[0].want_trace
            server.spoil_events = FAULTS[0][1] if replay and next(fits) == 5 else None

        server.spoil_request = spoil
        self.assert_fails(self.learn(*flags), 1, FAULTS[0][0])
        self.resume().summary()
        self.assertEqual(self.outcome("run"), self.outcome("clean"))

    def test_a_wrong_description_is_refused(self):
        server = Rogue(self)
        server._description.parameters[0].value = 4
        learner = self.learn("--model", server.address, "--strategy", "model_only")
        self.assert_fails(learner, 2, "wrong description: the parameter gain has the value 4")


if __name__ == "__main__":
    unittest.main()
