import numpy as np

from shaftwise.simulate import vibration

RAISED, CLEARED = ("condition", "raised"), ("condition", "cleared")


def test_a_passing_fault_raises_nothing_and_an_episode_raises_one_alarm(bench, message):
    plant = bench()
    plant.send(*map(message, range(8)))
    assert plant.pump["state"] == "healthy"
    plant.send(message(8, "outer_race"))
    assert plant.pump["state"] == "suspect"
    plant.send(*map(message, range(9, 14)))
    assert plant.events == []

    plant.send(message(14, "outer_race"), message(15, "outer_race"))
    assert plant.events == []
    plant.send(message(16, "outer_race"))
    assert plant.events == [RAISED]
    # The bearing runs smoother for a while, then rough again.
    plant.send(*map(message, range(17, 22)), *(message(hour, "outer_race") for hour in range(22, 26)))
    assert plant.events == [RAISED]
    assert plant.pump["state"] == "alarm"
    assert plant.pump["alarms"][0]["fault"] == "outer_race"
    assert plant.pump["alarms"][0]["onset"] == "2023-11-15T12:13:20"

    plant.send(*map(message, range(26, 56)))
    assert plant.events == [RAISED, CLEARED]
    assert plant.pump["state"] == "healthy"


def test_a_reset_ends_the_alarm_and_the_new_part_gets_its_own_normal(bench, message):
    plant = bench()
    plant.send(*map(message, range(4)), *(message(hour, "outer_race") for hour in range(4, 7)))
    for _ in range(2):
        with plant.database.transaction() as db:
            assert plant.worker.alarms.acknowledge(db, 1, plant.now)
    assert plant.pump["state"] == "alarm"
    plant.worker.reset("pump", plant.now)
    assert plant.pump["state"] == "not_assessable"

    # Late recordings of the old part come in among the louder ones of the new.
    plant.send(*(message(hour, "outer_race", time=1_700_000_000 + hour) for hour in range(1, 5)))
    plant.send(
        *(
            message(hour, samples=3 * vibration(seconds=1, sample_rate=12000, seed=hour).channels[0].read())
            for hour in range(7, 13)
        )
    )
    assert plant.events == [RAISED, ("condition", "acknowledged"), ("condition", "reset")]
    assert (plant.pump["state"], plant.pump["recordings"]) == ("healthy", 17)
    plant.send(*(message(hour, "inner_race", unit="g") for hour in range(13, 16)))
    assert plant.events[3:] == [RAISED]


def test_silence_follows_the_rhythm_and_a_repeat_does_not_break_it(bench, message):
    plant = bench()
    plant.send(*map(message, range(5)))
    plant.worker.notice_silence(plant.now + 3 * 3600)
    assert plant.events == []
    for hours in (4, 5):
        plant.worker.notice_silence(plant.now + hours * 3600)
    plant.send(message(4))
    assert (plant.events, plant.pump["state"]) == ([("silent", "raised")], "silent")
    plant.send(message(9))
    assert (plant.events[1:], plant.pump["state"]) == ([("silent", "cleared")], "healthy")


def test_a_sensor_that_never_spoke_is_silent_unless_its_recordings_wait(bench, message):
    plant = bench({"silent_after": "10min"})
    plant.accept(b"{}")
    plant.worker.notice_silence(plant.now + 601)
    assert plant.events == []
    plant.work()
    plant.worker.notice_silence(plant.now + 601)
    assert plant.events == [("silent", "raised")]


def test_a_dead_sensor_raises_its_own_alarm_and_a_stopped_machine_none(bench, message):
    plant = bench()
    plant.send(*map(message, range(5)), *(message(hour, rpm=0) for hour in range(5, 9)))
    assert (plant.events, plant.pump["state"]) == ([], "not_assessable")
    plant.send(*(message(hour, samples=np.zeros(12000)) for hour in range(9, 14)))
    assert (plant.events, plant.pump["state"]) == ([("unusable", "raised")], "not_assessable")


def test_bad_data_does_not_end_an_alarm(bench, message):
    plant = bench(alarms={"release": 1, "persistence": 1})
    plant.send(*map(message, range(4)), message(4, "outer_race"), message(5, samples=np.zeros(12000)))
    assert CLEARED not in plant.events
    assert plant.pump["state"] == "alarm"


def test_a_frozen_logger_is_set_aside_and_does_not_count_as_heard(bench, message):
    plant, frozen = bench(), vibration(seconds=1, sample_rate=12000).channels[0].read()
    plant.send(*(message(hour, samples=frozen) for hour in range(4)))
    assert plant.pump["recordings"] == 1
    assert plant.pump["state"] == "not_assessable"
    assert "has not frozen" in plant.pump["reason"]


def test_a_fault_is_named_from_earlier_readings_and_survives_a_stop(bench, message, shaking):
    def running(hour, mm_s):
        samples = shaking({1780 / 60: mm_s}, rpm=1780, rate=12000, seconds=1, seed=hour).channels[0].read()
        return message(hour, samples=samples, unit="g")

    plant = bench()
    plant.send(*(running(hour, 0.8 if hour < 8 else 3.5) for hour in range(12)), message(12, rpm=0))
    assert (plant.events, plant.pump["action"]) == ([RAISED], "plan")
    assert [finding["fault"] for finding in plant.pump["diagnosis"]["findings"]] == ["imbalance"]
