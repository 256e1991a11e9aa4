from benchmarks.lines import count


def test_line_counts_on_pets_are_within_two_per_cent_in_all_and_five_each_way(shared, models):
    counted, truth = count(shared / "data/scenes/pets09-s2l1")
    assert abs(counted.total() - truth.total()) <= 0.02 * truth.total()
    for direction in "in", "out":
        got, wanted = (sum(n for (_, way), n in counts.items() if way == direction) for counts in (counted, truth))
        assert wanted > 100
        assert abs(got - wanted) <= 0.05 * wanted
