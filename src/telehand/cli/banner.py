"""What the terminal says once everything is up."""

from telehand.cli.programs import Job

_CONTROLS = """\
  B         ARM on or off           hold grip  that arm follows, or stops following
  A         start or save a take    trigger    close the gripper
  hold A    discard the take        X          go home, with ARM off
"""


def show_banner(job: Job, page_url: str) -> None:
    config = job.config
    facts = {
        "Page": page_url or "start `telehand node` for it, or pass --with-node",
        "Robot": f"{config.robot.type} on {config.transport.sub_endpoint}",
        "Task": job.task,
        "Dataset": f"{job.dataset} (LeRobot {config.collection.storage.format})",
    }
    if config.control_channel.enabled:
        facts["Scripts"] = config.control_channel.endpoint
    lines = "".join(f"  {name:<9} {value}\n" for name, value in facts.items())
    print(
        f"\nTelehand is ready.\n\n{lines}\n{_CONTROLS}\nCtrl-C saves a running take and stops.\n", flush=True
    )
