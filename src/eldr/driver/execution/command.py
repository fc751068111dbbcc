"""An external program as the objective."""

import itertools
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from eldr.driver.execution import Call, ExecutionContext, Executor, Job, Objective, Wait
from eldr.driver.execution.command_task import CommandTask
from eldr.driver.execution.deck import Deck
from eldr.driver.execution.output import OutputFormat
from eldr.driver.execution.program import Program
from eldr.driver.execution.rounding import Rounding
from eldr.driver.execution.slurm import create_slurm_executor
from eldr.driver.spec import ProblemSpec
from eldr.driver.trials import Trial
from eldr.driver.validation import validate_float
from eldr.io.tables import normalize_name
from eldr.plugins import create_unknown_name_error


class CommandObjective(Objective):
    """Runs `program` once for each point, in a numbered subdirectory of `calls_directory`."""

    def __init__(self, program: Program, calls_directory: Path) -> None:
        self._program, self._calls_directory = program, calls_directory.absolute()
        validate_float("timeout", program.timeout, 0)
        if program.wait_for_output and not (program.output and program.timeout):
            raise ValueError("wait_for_output needs both output and timeout")
        self._deck = Deck(program, self._calls_directory)
        self.digest = self._deck.compute_digest()
        if program.slurm:
            self.executor = create_slurm_executor(program.slurm, self._calls_directory / ".slurm")
        used = (int(path.name) for path in calls_directory.glob("*") if path.name.isdecimal())
        self._numbers = itertools.count(max(used, default=0) + 1)

    def adapt_spec(self, spec: ProblemSpec) -> ProblemSpec:
        self._deck.validate(spec.space)
        _create_output_format(spec, self._program.patterns)
        rounding = Rounding(spec.space, self._deck.list_placeholders(spec.space.names))
        return replace(spec, round_point=rounding) if rounding else spec

    def create_call_directory(self) -> Path:
        while True:
            directory = self._calls_directory / f"{next(self._numbers):04d}"
            with suppress(FileExistsError):
                directory.mkdir(parents=True)
                return directory

    def create_task(self, context: ExecutionContext) -> CommandTask:
        program, spec = self._program, context.spec
        output_format = _create_output_format(spec, program.patterns)
        return CommandTask(
            self._deck, spec.space, output_format, program.timeout, program.wait_for_output
        )

    def create_executor(self, context: ExecutionContext) -> Executor:
        return CommandExecutor(self, self.create_task(context), self._calls_directory)


@dataclass(frozen=True)
class CommandExecutor(Executor):
    """Runs a command on this machine. It is stored, since it may hand its work to a scheduler."""

    objective: CommandObjective
    task: CommandTask
    calls_directory: Path

    def submit(self, trial: Trial, store_job: Callable[[Job], None]) -> Wait:
        directory = self.objective.create_call_directory()
        store_job({"directory": directory.name})
        return partial(self.task, Call(trial.x, (), directory))

    def recover(self, job: Job) -> Wait | None:
        if "directory" not in job:
            return None
        return partial(self.task.recover, self.calls_directory / job["directory"])


def _create_output_format(spec: ProblemSpec, patterns: Mapping[str, str]) -> OutputFormat:
    output_format = OutputFormat(spec.constraints or (), spec.outputs)
    by_key = {normalize_name(name): name for name in output_format.names}
    compiled = {}
    for name, pattern in patterns.items():
        if normalize_name(name) not in by_key:
            raise create_unknown_name_error("result in patterns:", name, output_format.names)
        try:
            expression = re.compile(pattern, re.MULTILINE)
        except re.PatternError as error:
            raise ValueError(f"the pattern of {name} is no regular expression: {error}") from None
        if expression.groups != 1:
            raise ValueError(
                f"the pattern of {name} must have one group, around the number, not "
                f"{expression.groups}; write (?:...) for a group that captures nothing"
            )
        compiled[by_key[normalize_name(name)]] = expression
    return replace(output_format, patterns=compiled)
