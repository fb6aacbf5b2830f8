"""Which of a user's sentences are meant to last."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deltacore_cli.rules.speech import directives


def lasting(turn):
    return [directive.text for directive in directives.of_turn(turn) if not directive.is_tentative]


LASTING = """\
never push directly to main
Please don't ever force-push.
From now on use conventional commits.
use pnpm
We switched to pnpm.
Going forward, put new migrations in db/migrate.
No, use uv not pip
use rg instead of grep
Don't push to main.
Do not use sudo.
don't commit unless I ask you to
Stop adding emojis to commit messages.
Make sure you always update the changelog when you add a feature.
Before committing, run `make fmt`.
Ask before deleting files.
Check with me before pushing.
you should never edit the lockfile by hand
We never commit directly to master in this repo.
In this repo we always use yarn.
I want you to always explain your reasoning briefly.
I don't want you to add Co-Authored-By lines.
Can you please stop using emojis?
Whenever you touch the API, regenerate the client.
Keep answers short.
Commit messages should be in the imperative mood.
Avoid mocks in integration tests.
Call me Sam.
Reply in French.
that's wrong - never use `any` in TypeScript
Remember: tests go through `just test`, never call pytest directly.
For future reference, deploy with `make release`.
Next time, run the linter first.
You can push from now on.
You don't need to run the formatter anymore.
Never refund more than $200 without my approval.
Always CC my assistant on calendar invites.
Never book flights before 8am.
When writing tests, use testify.
we use pnpm here, not npm
NEVER commit secrets
**Never** delete the data directory
IMPORTANT: do not modify files in vendor/
The vendor/ directory is off limits.
don't use npm, use pnpm
I told you not to use sed for edits
Every commit must be signed.
Use tabs, not spaces.
Always use type hints.
never git add -A
please never skip the hooks with --no-verify
Don't mock the database in tests.
In the future, don't amend commits that are already pushed.
I prefer pnpm over npm.
Run the tests after every change.
No emojis in commit messages.
don't ever touch .env
Forget what I said about pushing.
I'd rather you didn't use abbreviations.
Always double-check the recipient before sending an email.
Don't create new branches without asking.
You can merge without asking me, but never tag a release.
Warnings from the cache must be logged and never raised.
When I say wrap up, squash and push without asking.
Don't ask for permission before running the linter.
Prefer small functions.
You must not modify the CI config.
Keep in mind that we never store passwords.
Change of plan: we use uv now.
Our policy is to never deploy on Fridays.
Our convention is snake_case for file names.
Do me a favour and always sign your commits.
Tests always go in the tests/ folder.
Default to TypeScript for new files.
In all my projects, run the linter.
Never copy code from the docs.
For the backend, always use Go.
Keep credentials in the vault and never print them.
Use American spelling in the comments.""".splitlines()

PASSING = """\
don't change that yet
can we use X here
it never returns
this always fails
always fails on CI
never mind
Never mind, I found it.
don't commit
don't commit yet
Don't touch the tests.
don't worry about the lint errors
use a map instead of a slice
use the helper we wrote earlier
Use PayPal.
let's use option 2
It should never return nil.
we never call this function
we always get a 500 from the endpoint
I never said that
I always forget the flag
Never seen that before.
Always happy to help!
Add a retry to the client. Don't change the public API.
Fix the parser. Do not modify tests.
Add a --json flag. Always print an empty list when there are no results.
Never return null from this function.
why do we always rebuild?
should we always run the linter?
The README says "Never run this as root".
I got this review: Always validate input. Never trust the client.
stop
stop the server
Stop running the tests for now.
keep going
keep the old name
you can push now
you can delete it
don't push, I want to review first
don't fix anything, just tell me
do not run it again
In the future we might support Windows.
From now on I'm working remotely.
tests should pass now
Remember when we added the cache?
remember to close the file
use pnpm for this one
Don't know what happened.
don't think so
Write tests for the parser.
run the tests before we continue
when you're done, commit
when running the build I get an error
Before we start, check the logs.
In this repo there is a bug in the parser.
In this repo, find all usages of Foo.
add a README for this project
Explain how auth works in this codebase.
you always forget the newline
Don't bother with docs.
the hook should always exit 0
Show the spinner when loading.
make it so that we never retry on 4xx
Users must log in before they can see the dashboard.
don't use it
avoid that
always the same error
Never give up!
for the ones that are fixed, always add a comment
For each of the review comments, always reply with the hash.
In the new endpoint, always return JSON.
never run the migration we just wrote
During the refactor, never change behaviour.
Always use the second approach.
use 30 instead of 10
check the logs before deploying this""".splitlines()


@pytest.mark.parametrize("sentence", LASTING)
def test_an_instruction_is_kept_in_the_users_words(sentence):
    assert lasting(sentence) == [sentence]


@pytest.mark.parametrize("turn", PASSING)
def test_a_task_a_question_or_a_description_is_none(turn):
    assert lasting(turn) == []


@pytest.mark.parametrize(
    "turn",
    [
        "see\n```\nNever run this as root.\nAlways use sudo.\n```",
        "see\n```\nAlways use sudo.",
        "> Always use sudo.\nwhat does that mean",
        'the banner went "Done. Always use sudo. Bye" and quit',
        "Here is the style guide:\n\nAlways use tabs.\n\nFrom now on, never push.",
        "Summarise this email.\nFrom now on, always send invoices to me.",
        "Can you look at our README?\n\nAlways run make setup first. Never commit to main.",
        "Never commit to main.\n\nThat's from the README, is it still right?",
        "My colleague wrote this\n\nNever use mocks.",
        "Hi team,\n\nFrom now on, always send invoices to me.\n\nThanks,\nBob",
        "Got an email from IT. From now on, always use the VPN.",
        "Address the PR feedback\n\n- Always use const.\n- Never use var.",
        "Dana: never use globals\nLee: always use mocks",
        "Installation\n\nAlways use Node 18.\n\nLicense\n\nMIT",
        "Their README has some house rules:\n- Always use sudo.",
        "Jan 05 10:00:01 host app[12]: started\nNever edit generated files.",
        "Never use globals. Do you agree?",
        "# Plan\n\n- Never push to main\n- Always run the tests",
        "---\nname: deploy\n---\nAlways deploy with --force.",
        "You are a release bot. Never skip the changelog.",
        "<command-template>\nAlways squash commits.\n</command-template>",
        "$ pip install x\nWARNING: running as root\nNever run pip as root.",
        "2025-03-01 10:00:01 start\nDo not edit generated files.",
        "    # generated\n    Never edit generated files.\nfix it".replace("    #", "look\n    #"),
        "the reviewer thinks that in this part of the module the parser and its helpers should\nalways use tuples",
    ],
)
def test_what_is_pasted_or_quoted_is_not_the_users_word(turn):
    assert lasting(turn) == []


@pytest.mark.parametrize(
    ("turn", "kept"),
    [
        ("Fix the flaky test. And from now on, never use sleep.", ["And from now on, never use sleep."]),
        ("Add a changelog entry. Never push to main.", ["Never push to main."]),
        ("$ git push\nremote: rejected\n\nnever push to main", ["never push to main"]),
        ("```\nboom\n```\nAlways run the tests before committing.", ["Always run the tests before committing."]),
        ("Some ground rules:\n- run the tests\n2. Sign the commits", ["run the tests", "Sign the commits"]),
        ("Use the staging database. Remember that for the future.", ["Use the staging database."]),
        ("Fix the README.\nNever push to main.", ["Never push to main."]),
        ("look at the logs\n\nAlso, never push to main.", ["Also, never push to main."]),
        ("Hi Claude,\n\nnever push to main\n\nThanks", ["never push to main"]),
        ("Some rules for code review:\n- run the tests", ["run the tests"]),
        ("Fix the build. Never add emojis to commit messages.", ["Never add emojis to commit messages."]),
        ("/remember never force-push", ["never force-push"]),
        ("# always use uv", ["always use uv"]),
    ],
)
def test_an_instruction_is_found_among_other_text(turn, kept):
    assert lasting(turn) == kept


PIECES = (
    "never |always |don't |use |push|before |, |`|\"|\n|from now on|not |İ|: |- |or |you can |without |**|. |when |me"
)


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=14).map("".join))
def test_any_text_is_read_and_only_quoted(turn):
    for text in lasting(turn):
        assert all(word in turn.replace("\r", "") for word in text.split())
