import duckdb

from rapidrules import RuleSet, read_table


def test_yes_and_no_that_duckdb_read_as_booleans_still_match(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("member,y\n" + "Yes,no\nNo,yes\n" * 10)
    rules, relation = (
        RuleSet.from_text("if member = 'Yes' then 'no'", read_table(path), "y"),
        duckdb.read_csv(path),
    )
    assert list(map(str, relation.types)) == ["BOOLEAN", "BOOLEAN"]
    assert rules.apply(relation).project("prediction").fetchall() == [("no",), ("yes",)] * 10
    assert rules.evaluate(relation).accuracy == 1
