from triaxis_eval.predictions import score, simulate


def test_a_simulated_user_is_predicted_and_changed_habits_are_revised():
    figures = score(simulate("dev", "en", users=1))
    assert figures["coverage"] >= 0.8
    assert figures["brier"] < figures["brier_running_frequency"]
    assert figures["median_events_to_revise"] <= 5
