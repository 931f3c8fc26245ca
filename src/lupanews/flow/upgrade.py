"""Keeps the lemmas of different libraries apart. The newest installation that works prevails."""

from lupanews.errors import UnusableStore
from lupanews.store import Store
from lupanews.store.log import State
from lupanews.words.libraries import are_older, differences, installed


def current_state(store: Store, *, may_downgrade: bool = False) -> State:
    """Return the store's state once it names this process's libraries."""
    while True:
        state = store.log.state()
        own = installed(state.settings.pipelines.values())
        if own == state.libraries:
            return state
        if are_older(own, state.libraries) and not may_downgrade:
            raise UnusableStore(
                f"the store's lemmas come from newer libraries ({mismatch(state)}): upgrade this "
                "installation, or stop every worker and run `lupa rebuild` with it"
            )
        store.log.adopt(state.libraries, own)


def mismatch(state: State) -> str:
    """Say how this process's libraries differ from the store's, if they do."""
    return differences(installed(state.settings.pipelines.values()), state.libraries)
