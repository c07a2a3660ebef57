import doctest
import inspect

import pytest

import fairbench

COMMANDS = [fairbench.run, fairbench.audit.audit, fairbench.tune, fairbench.leaderboard.leaderboard]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.__name__)
def test_each_command_is_listed_typed_and_has_an_example_that_works(command):
    assert command.__name__ in dir(fairbench)
    signature = inspect.signature(command)
    assert signature.return_annotation not in (signature.empty, "Any")
    for name, parameter in signature.parameters.items():
        assert parameter.annotation is not parameter.empty and name in command.__doc__
    example = doctest.DocTestParser().get_doctest(command.__doc__, {}, command.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
