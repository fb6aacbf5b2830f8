def test_a_profile(cli, memory):
    said = [
        "I like dark themes.",
        "My garden has tomatoes. I prefer short answers.",
        "The garden needs rain",
        "I don't like dark themes",
    ]
    memory.ingest({"id": str(n), "actor": "Ann", "text": text, "episode": n} for n, text in enumerate(said))
    memory.ingest({"actor": "ann", "action": "search", "exit_code": code} for code in (0, 1))
    memory.ingest({"actor": "bob", "text": "I love jazz"})
    profile = cli.json("profile", "ANN")
    assert [(liking["text"], liking["evidence"]) for liking in profile["preferences"]] == [
        ("I don't like dark themes", ["3"]),
        ("I prefer short answers", ["1"]),
    ]
    assert "garden" in [topic["text"] for topic in profile["topics"]]
    assert [(tool["text"], tool["success_rate"]) for tool in profile["tools"]] == [("search", 0.5)]
    assert "jazz" in cli("profile").out
    cli("profile", "nobody", code=1)


def test_a_users_current_facts_need_no_actor(cli, memory):
    said = [
        "My favourite colour is blue",
        "I live in Ghent and work at Umbra",
        "My favourite colour is green",
        "I moved to Turku",
    ]
    memory.ingest({"id": str(n), "user": "ann", "text": text, "ts": f"2024-0{n}-01"} for n, text in enumerate(said, 1))
    memory.ingest({"user": "bob", "text": "I live in Split"})
    profile = cli.json("profile", "--user", "ann")

    def with_history(facts):
        return [(fact["text"], fact["evidence"], [said["text"] for said in fact["history"]]) for fact in facts]

    assert with_history(profile["preferences"]) == [(said[2], ["3"], [said[0]])]
    assert with_history(profile["facts"]) == [(said[3], ["4"], ["I live in Ghent"]), ("I work at Umbra", ["2"], [])]
    assert "earlier (2024-02-01): I live in Ghent" in cli("profile", "--user", "ann").out


def test_talk_of_the_work_in_hand_is_no_fact(memory):
    said = ["We have two failing tests", "I like option 3", "I prefer small commits"]
    memory.ingest({"actor": "user", "repo": "shop", "text": text} for text in said)
    profile = memory.profile("user")
    assert (profile.facts, [liking.text for liking in profile.preferences]) == ([], said[2:])


def test_the_profile_answers_what_no_one_event_does(shell, memory):
    memory.ingest({"user": "ann", "action": "bash", "args": {"command": f"cd x && cargo test {n}"}} for n in range(3))
    memory.ingest([{"user": "ann", "text": "I use Krita"}, {"user": "bob", "text": "I use Gimp"}])
    question = "What tools have I been using lately?"
    answer = shell(memory).json("query", question, "--user", "ann")["results"][0]
    assert (answer["kind"], len(answer["provenance"])) == ("profile", 2)
    assert all(tool in answer["text"] for tool in ("Krita", "cargo test (3 times)"))
    assert "Gimp" not in answer["text"]
    assert "profile" not in [result.kind for result in memory.query(question).results]
