from typing import Annotated

from deltacore_cli.commands.call import Call, argument, command, option


@command
def vote(
    call: Call,
    id: Annotated[str, argument("A shared write, as `review` lists it.", "ID")],
    decision: Annotated[str, argument("approve or reject.", "DECISION")],
    confidence: Annotated[float, option("It counts in the weighted mode only; 1 if absent.", "0..1")] = 1.0,
) -> None:
    """Vote, as an agent, on a write to shared memory.

    Consensus is off until consensus.roster and consensus.enabled are set. Each agent has one vote.

    \b
    Example:
      deltacore vote fact-3 approve --agent planner
    """
    ballot = call.open().vote(id, decision, confidence=confidence)
    call.report(
        ballot.to_dict(),
        f"{id} is {ballot.status}: {ballot.approvals} for and {ballot.rejections} against, of {ballot.voters}.",
    )
