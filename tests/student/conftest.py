from tests.author.conftest import no_secret, write  # noqa: F401
