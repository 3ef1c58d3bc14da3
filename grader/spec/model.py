"""The exercise format. The loader validates against it, and the JSON Schema is made from it."""

import re
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

WARNINGS = (
    "coincidence",
    "untested-edge",
    "tie",
    "noise",
    "zero-passes",
    "not-unique",
    "gives-away",
)


def _fraction(text: object) -> Fraction:
    if not isinstance(text, str) or not re.fullmatch(
        r"\d{1,6}(\.\d{0,12})?|\.\d{1,12}|\d{1,6}/[1-9]\d{0,5}", text
    ):
        raise ValueError("must be a number that is not negative, such as 2, 0.5 or 1/3")
    return Fraction(text)


def _at_most_one(share: Fraction) -> Fraction:
    if share > 1:
        raise ValueError("is a share of the points, so it must lie between 0 and 1")
    return share


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


_SCALAR = {"type": ["string", "number", "boolean"]}
Words = Annotated[str, WithJsonSchema(_SCALAR)]
# YAML takes an expression that starts with a bracket for a list.
Formula = Annotated[Any, WithJsonSchema({"type": ["string", "number", "boolean", "array"]})]
Points = Annotated[
    Fraction, PlainValidator(_fraction), WithJsonSchema({"type": ["number", "string"]})
]
Share = Annotated[Points, AfterValidator(_at_most_one)]
_ONE_OR_MORE = WithJsonSchema({"type": ["string", "array"]})
Formulas = Annotated[list[Formula], BeforeValidator(_listed), _ONE_OR_MORE]
Names = Annotated[list[str], BeforeValidator(_listed), _ONE_OR_MORE]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class ToleranceSpec(_Model):
    sf: int | None = Field(None, ge=1, le=15, description="Significant figures of the key.")
    dp: int | None = Field(None, ge=0, le=300, description="Decimal places.")
    rel: float | None = Field(None, ge=0, description="A share of the key.")
    abs: float | None = Field(None, ge=0, description="A fixed distance from the key.")

    @model_validator(mode="after")
    def _one_kind(self) -> "ToleranceSpec":
        kinds = [self.sf, self.dp, self.abs if self.rel is None else self.rel]
        if sum(kind is not None for kind in kinds) != 1:
            raise ValueError("must be one of {sf: N}, {dp: N} or {rel: R, abs: A}")
        return self


class LimitsSpec(_Model):
    seconds: float | None = Field(None, gt=0, le=3600, description="CPU time for each call.")
    memory: int | None = Field(None, ge=16, le=2**20, description="Memory, in MB.")
    output: int | None = Field(None, ge=0, le=10**6, description="Printed characters kept.")


class MistakeSpec(_Model):
    answer: Formula = Field(description="The expression that this mistake computes.")
    says: str = Field(description="The explanation. {got} stands for the student's value.")
    hint: str = Field("", description="Shown in place of `says` at the hints level.")
    title: str = Field("", description="Completes '31% of the class …'.")
    credit: Share | None = Field(None, description="The share of the points that it earns.")


class _Settings(_Model):
    """What an exercise sets for all its questions, and a question for itself."""

    tolerance: ToleranceSpec | None = None
    limits: LimitsSpec | None = None
    carried: Share | None = Field(None, description="The share of points for a carried answer.")
    credit: dict[str, Share] = Field({}, description="A share of the points, by mistake id.")
    forbid: Names = Field([], description="Modules and functions that code may not use.")
    acknowledge: Names = Field([], description=f"Warnings that are meant: {', '.join(WARNINGS)}.")


class QuestionSpec(_Settings):
    ask: Words = Field(description="Markdown with $maths$ and {{ name }}.")
    answer: Formula = Field(None, description="The expression that gives the key.")
    points: Points | None = Field(None, description="1 unless given.")
    options: list[Words] = Field([], description="Makes this a choice question.")
    accept: Formulas = Field([], description="Further expressions that are right.")
    condition: Formula = Field(None, description="A `value` for which this holds is right.")
    meaning: str = Field("", description="The condition in words.")
    mistakes: dict[str, MistakeSpec] = Field({}, description="This question's own mistakes.")
    manual: bool = Field(False, description="Leave this question for a person to mark.")
    implement: str = Field("", description="The function to write, as in mse(X, y, w, b).")
    examples: Formulas = Field([], description="Public calls, which carry no points.")
    tests: dict[str, Formula] = Field({}, description="Hidden calls by name.")


class ExerciseSpec(_Settings):
    """An exercise for grader."""

    title: Words = Field("", description="Markdown with $maths$ and {{ name }}.")
    intro: Words = Field("", description="Markdown with $maths$ and {{ name }}.")
    given: dict[str, Any] = Field({}, description="Literal values and tables, shown to students.")
    let: dict[str, Formula] = Field({}, description="Named expressions, not shown.")
    draw: dict[str, Formula] = Field({}, description="Drawn afresh for each hidden test case.")
    vary: dict[str, Formula] = Field({}, description="Replaces givens for each student.")
    require: Formulas = Field([], description="Conditions that every variant meets.")
    questions: dict[str, QuestionSpec] = Field(min_length=1)
    python: str = Field("", description="A Python file whose functions join the reference ones.")
    packages: Names = Field([], description="Packages that students' code needs.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark of answers.")


KEYS_AT_DEPTH: dict[str, type[BaseModel]] = {
    "questions": QuestionSpec,
    "mistakes": MistakeSpec,
    "tolerance": ToleranceSpec,
    "limits": LimitsSpec,
}


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **ExerciseSpec.model_json_schema(),
    }
