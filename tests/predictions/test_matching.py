"""Finding the habit that a situation belongs to."""

from triaxis.ledger.owners import find_head
from triaxis.predictions.habits import load_habits
from triaxis.predictions.matching import Matcher


def test_an_episode_of_a_habit_that_has_merged_away_matches_nothing(memory):
    memory.add("When I'm stressed I go running.", user_id="ana", wait=True)
    with memory.services.database.read() as connection:
        habits = load_habits(connection, find_head(connection, "ana").owner)
    (habit,) = habits.values()
    (episode,) = habit.episodes
    matcher = Matcher(memory.services.embeddings, habits)
    matcher.add(episode)
    assert matcher.habits_for(episode.situation, episode.source) == [habit]
    habits.clear()
    assert matcher.habits_for(episode.situation, episode.source) == []
