"""Reads with thousands of arguments, on each of which the client would spend more than Redis."""

from typing import Any

from hiredis import pack_command


def ask(redis: Any, *commands: tuple[Any, ...]) -> list[Any]:
    """Run commands that change nothing, at one moment, and return their unconverted answers."""
    packed = [pack_command(each) for each in (("MULTI",), *commands, ("EXEC",))]
    connection = redis.connection_pool.get_connection()
    try:
        connection.send_packed_command([b"".join(packed)])
        answers: list[Any] = [connection.read_response() for _ in packed][-1]
    except BaseException:
        connection.disconnect()  # It may hold answers that were not read.
        raise
    finally:
        redis.connection_pool.release(connection)
    for answer in answers:
        if isinstance(answer, Exception):
            raise answer
    return answers
