"""What the last release offered still works. Add to the data file at each release; never remove."""

import argparse
import importlib
import json

import pytest

from keelback.__main__ import COMMANDS

from support.commands import DATA

RELEASED = json.loads((DATA / "released-interface.json").read_text())


def parser_of(command):
    name, *inner = command.split()
    parser = argparse.ArgumentParser()
    importlib.import_module(f"keelback.{COMMANDS[name][0]}").add_arguments(parser)
    for word in inner:
        parser = parser._subparsers._group_actions[0].choices[word]
    return parser


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_every_flag_takes_what_it_took(command):
    actions = parser_of(command)._option_string_actions
    for flag, count, *choices in map(str.split, RELEASED["flags"][command]):
        action = actions[flag]
        takes = "1" if action.nargs is None else str(action.nargs)
        assert takes == count or (takes == "?" and count in "01"), flag
        assert action.choices is None or (choices and set(choices) <= set(action.choices)), flag


@pytest.mark.parametrize("line", RELEASED["uci_options"], ids=lambda line: line.split()[2])
def test_every_uci_option_is_offered_and_can_be_set(engine, line):
    assert any(f"{each} var".startswith(f"{line} var") for each in engine.sync("uci"))
    name, _, kind = line.removeprefix("option name ").partition(" type ")
    value = "".join(f" value {default}" for default in kind.split()[2:3])
    assert engine.sync(f"setoption name {name}{value}") == []


def test_the_examples_in_the_api_manual_run():
    names = {}
    for example in RELEASED["api_examples"]:
        exec("\n".join(example), names)
    assert names["result"].move.uci() == "d5f6"
