from biostation.simulators.people.vein import vein


def test_the_same_numbers_give_the_same_picture_and_no_others_do():
    pictures = [vein(person, attempt).pixels.tobytes() for person in range(3) for attempt in range(3)]
    assert len(set(pictures)) == len(pictures)
    assert vein(0, 0).pixels.tobytes() == pictures[0]
