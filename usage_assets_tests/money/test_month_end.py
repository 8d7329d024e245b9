import pytest


@pytest.fixture(autouse=True)
def tenth_of_june():
    """The demo's commands are processes of their own, so this test keeps the real clock."""


def test_the_demo_finds_the_absent_laptop_and_corrects_the_closed_month(
    machine, monkeypatch, capfd
):
    monkeypatch.setattr("usage_assets.synthetic.month_end.LINES_EACH", 300)
    monkeypatch.setattr("usage_assets.synthetic.month_end._LAPTOPS", ("bo", "cy"))

    tour = machine.invoke("demo", "--month-end")

    shown = capfd.readouterr().out
    assert tour.exit_code == 0, tour.output
    assert "may not have pushed it all: ana, cy" in shown
    assert "data: late use in" in shown
