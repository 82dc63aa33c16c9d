from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENCODING_UNSPECIFIED: _ClassVar[Encoding]
    ENCODING_DIMACS: _ClassVar[Encoding]
    ENCODING_LITERALS: _ClassVar[Encoding]

class ProofFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PROOF_FORMAT_UNSPECIFIED: _ClassVar[ProofFormat]
    PROOF_FORMAT_DRAT: _ClassVar[ProofFormat]
    PROOF_FORMAT_LRAT: _ClassVar[ProofFormat]
    PROOF_FORMAT_BINARY_DRAT: _ClassVar[ProofFormat]
    PROOF_FORMAT_BINARY_LRAT: _ClassVar[ProofFormat]

class Status(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATUS_UNSPECIFIED: _ClassVar[Status]
    STATUS_SAT: _ClassVar[Status]
    STATUS_UNSAT: _ClassVar[Status]
    STATUS_UNKNOWN: _ClassVar[Status]

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_TIMEOUT: _ClassVar[Reason]
    REASON_OUT_OF_MEMORY: _ClassVar[Reason]
    REASON_SOLVERS_FAILED: _ClassVar[Reason]
    REASON_PROOF_TOO_LARGE: _ClassVar[Reason]

class Stage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STAGE_UNSPECIFIED: _ClassVar[Stage]
    STAGE_UPLOAD: _ClassVar[Stage]
    STAGE_QUEUE: _ClassVar[Stage]
    STAGE_PARSE: _ClassVar[Stage]
    STAGE_PRESOLVE: _ClassVar[Stage]
    STAGE_FEATURES: _ClassVar[Stage]
    STAGE_SOLVE: _ClassVar[Stage]
    STAGE_BACKUP: _ClassVar[Stage]

class End(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    END_UNSPECIFIED: _ClassVar[End]
    END_FINISHED: _ClassVar[End]
    END_SAT: _ClassVar[End]
    END_UNSAT: _ClassVar[End]
    END_TIME_UP: _ClassVar[End]
    END_OUT_OF_MEMORY: _ClassVar[End]
    END_CRASHED: _ClassVar[End]
    END_WRONG_ASSIGNMENT: _ClassVar[End]
    END_GAVE_UP: _ClassVar[End]
    END_PROOF_TOO_LARGE: _ClassVar[End]

class JobState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    JOB_STATE_UNSPECIFIED: _ClassVar[JobState]
    JOB_STATE_QUEUED: _ClassVar[JobState]
    JOB_STATE_RUNNING: _ClassVar[JobState]
    JOB_STATE_DONE: _ClassVar[JobState]
    JOB_STATE_FAILED: _ClassVar[JobState]
    JOB_STATE_CANCELLED: _ClassVar[JobState]
ENCODING_UNSPECIFIED: Encoding
ENCODING_DIMACS: Encoding
ENCODING_LITERALS: Encoding
PROOF_FORMAT_UNSPECIFIED: ProofFormat
PROOF_FORMAT_DRAT: ProofFormat
PROOF_FORMAT_LRAT: ProofFormat
PROOF_FORMAT_BINARY_DRAT: ProofFormat
PROOF_FORMAT_BINARY_LRAT: ProofFormat
STATUS_UNSPECIFIED: Status
STATUS_SAT: Status
STATUS_UNSAT: Status
STATUS_UNKNOWN: Status
REASON_UNSPECIFIED: Reason
REASON_TIMEOUT: Reason
REASON_OUT_OF_MEMORY: Reason
REASON_SOLVERS_FAILED: Reason
REASON_PROOF_TOO_LARGE: Reason
STAGE_UNSPECIFIED: Stage
STAGE_UPLOAD: Stage
STAGE_QUEUE: Stage
STAGE_PARSE: Stage
STAGE_PRESOLVE: Stage
STAGE_FEATURES: Stage
STAGE_SOLVE: Stage
STAGE_BACKUP: Stage
END_UNSPECIFIED: End
END_FINISHED: End
END_SAT: End
END_UNSAT: End
END_TIME_UP: End
END_OUT_OF_MEMORY: End
END_CRASHED: End
END_WRONG_ASSIGNMENT: End
END_GAVE_UP: End
END_PROOF_TOO_LARGE: End
JOB_STATE_UNSPECIFIED: JobState
JOB_STATE_QUEUED: JobState
JOB_STATE_RUNNING: JobState
JOB_STATE_DONE: JobState
JOB_STATE_FAILED: JobState
JOB_STATE_CANCELLED: JobState

class Options(_message.Message):
    __slots__ = ("encoding", "timeout_seconds", "solver", "relaxed", "variables", "assumptions", "core", "proof", "cores", "progress", "idempotency_key", "proof_format", "check")
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SOLVER_FIELD_NUMBER: _ClassVar[int]
    RELAXED_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    ASSUMPTIONS_FIELD_NUMBER: _ClassVar[int]
    CORE_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    CORES_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    PROOF_FORMAT_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    encoding: Encoding
    timeout_seconds: float
    solver: str
    relaxed: bool
    variables: int
    assumptions: _containers.RepeatedScalarFieldContainer[int]
    core: bool
    proof: bool
    cores: int
    progress: bool
    idempotency_key: str
    proof_format: ProofFormat
    check: bool
    def __init__(self, encoding: _Optional[_Union[Encoding, str]] = ..., timeout_seconds: _Optional[float] = ..., solver: _Optional[str] = ..., relaxed: bool = ..., variables: _Optional[int] = ..., assumptions: _Optional[_Iterable[int]] = ..., core: bool = ..., proof: bool = ..., cores: _Optional[int] = ..., progress: bool = ..., idempotency_key: _Optional[str] = ..., proof_format: _Optional[_Union[ProofFormat, str]] = ..., check: bool = ...) -> None: ...

class SolveRequest(_message.Message):
    __slots__ = ("options", "formula")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    FORMULA_FIELD_NUMBER: _ClassVar[int]
    options: Options
    formula: bytes
    def __init__(self, options: _Optional[_Union[Options, _Mapping]] = ..., formula: _Optional[bytes] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("options", "data", "size")
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    options: Options
    data: bytes
    size: int
    def __init__(self, options: _Optional[_Union[Options, _Mapping]] = ..., data: _Optional[bytes] = ..., size: _Optional[int] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("stage", "name", "end", "seconds", "cpu_seconds", "memory_bytes", "detail")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    stage: Stage
    name: str
    end: End
    seconds: float
    cpu_seconds: float
    memory_bytes: int
    detail: str
    def __init__(self, stage: _Optional[_Union[Stage, str]] = ..., name: _Optional[str] = ..., end: _Optional[_Union[End, str]] = ..., seconds: _Optional[float] = ..., cpu_seconds: _Optional[float] = ..., memory_bytes: _Optional[int] = ..., detail: _Optional[str] = ...) -> None: ...

class SolveResponse(_message.Message):
    __slots__ = ("status", "reason", "variables", "assignment", "solver", "bundle", "trace", "warnings", "seconds", "core", "request_id", "checked", "proof_format", "findings")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    SOLVER_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CORE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    CHECKED_FIELD_NUMBER: _ClassVar[int]
    PROOF_FORMAT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    reason: Reason
    variables: int
    assignment: bytes
    solver: str
    bundle: str
    trace: _containers.RepeatedCompositeFieldContainer[Step]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    seconds: float
    core: Core
    request_id: str
    checked: bool
    proof_format: ProofFormat
    findings: Findings
    def __init__(self, status: _Optional[_Union[Status, str]] = ..., reason: _Optional[_Union[Reason, str]] = ..., variables: _Optional[int] = ..., assignment: _Optional[bytes] = ..., solver: _Optional[str] = ..., bundle: _Optional[str] = ..., trace: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., seconds: _Optional[float] = ..., core: _Optional[_Union[Core, _Mapping]] = ..., request_id: _Optional[str] = ..., checked: bool = ..., proof_format: _Optional[_Union[ProofFormat, str]] = ..., findings: _Optional[_Union[Findings, _Mapping]] = ...) -> None: ...

class Findings(_message.Message):
    __slots__ = ("literals", "conflict", "work", "ignored_parameters")
    class WorkEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    LITERALS_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    IGNORED_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    literals: _containers.RepeatedScalarFieldContainer[int]
    conflict: bool
    work: _containers.ScalarMap[str, int]
    ignored_parameters: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, literals: _Optional[_Iterable[int]] = ..., conflict: bool = ..., work: _Optional[_Mapping[str, int]] = ..., ignored_parameters: _Optional[_Iterable[str]] = ...) -> None: ...

class Core(_message.Message):
    __slots__ = ("literals",)
    LITERALS_FIELD_NUMBER: _ClassVar[int]
    literals: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, literals: _Optional[_Iterable[int]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("seconds", "stage", "names")
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    seconds: float
    stage: Stage
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, seconds: _Optional[float] = ..., stage: _Optional[_Union[Stage, str]] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class SolveEvent(_message.Message):
    __slots__ = ("assignment", "result", "proof", "progress")
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    assignment: bytes
    result: SolveResponse
    proof: bytes
    progress: Progress
    def __init__(self, assignment: _Optional[bytes] = ..., result: _Optional[_Union[SolveResponse, _Mapping]] = ..., proof: _Optional[bytes] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class SessionRequest(_message.Message):
    __slots__ = ("literals", "query", "phases", "parameters", "search", "propagate", "flip_bits")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    LITERALS_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    PHASES_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    PROPAGATE_FIELD_NUMBER: _ClassVar[int]
    FLIP_BITS_FIELD_NUMBER: _ClassVar[int]
    literals: bytes
    query: Options
    phases: bytes
    parameters: _containers.ScalarMap[str, int]
    search: Search
    propagate: Propagate
    flip_bits: FlipBits
    def __init__(self, literals: _Optional[bytes] = ..., query: _Optional[_Union[Options, _Mapping]] = ..., phases: _Optional[bytes] = ..., parameters: _Optional[_Mapping[str, int]] = ..., search: _Optional[_Union[Search, _Mapping]] = ..., propagate: _Optional[_Union[Propagate, _Mapping]] = ..., flip_bits: _Optional[_Union[FlipBits, _Mapping]] = ...) -> None: ...

class Search(_message.Message):
    __slots__ = ("conflicts", "decisions")
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    conflicts: int
    decisions: int
    def __init__(self, conflicts: _Optional[int] = ..., decisions: _Optional[int] = ...) -> None: ...

class Propagate(_message.Message):
    __slots__ = ("phase_saving",)
    PHASE_SAVING_FIELD_NUMBER: _ClassVar[int]
    phase_saving: int
    def __init__(self, phase_saving: _Optional[int] = ...) -> None: ...

class FlipBits(_message.Message):
    __slots__ = ("weights", "ticks")
    class WeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    weights: _containers.ScalarMap[int, int]
    ticks: int
    def __init__(self, weights: _Optional[_Mapping[int, int]] = ..., ticks: _Optional[int] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Description(_message.Message):
    __slots__ = ("workers", "bundle")
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    workers: int
    bundle: str
    def __init__(self, workers: _Optional[int] = ..., bundle: _Optional[str] = ...) -> None: ...

class JobName(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ("id", "state", "idempotency_key", "submitted", "finished", "attempts", "status", "error")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: JobState
    idempotency_key: str
    submitted: float
    finished: float
    attempts: int
    status: Status
    error: str
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[JobState, str]] = ..., idempotency_key: _Optional[str] = ..., submitted: _Optional[float] = ..., finished: _Optional[float] = ..., attempts: _Optional[int] = ..., status: _Optional[_Union[Status, str]] = ..., error: _Optional[str] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListBundlesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RollbackRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ServedBundle(_message.Message):
    __slots__ = ("digest", "origin", "since")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    digest: str
    origin: str
    since: float
    def __init__(self, digest: _Optional[str] = ..., origin: _Optional[str] = ..., since: _Optional[float] = ...) -> None: ...

class BundleHistory(_message.Message):
    __slots__ = ("bundles", "warnings")
    BUNDLES_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    bundles: _containers.RepeatedCompositeFieldContainer[ServedBundle]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, bundles: _Optional[_Iterable[_Union[ServedBundle, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Feature(_message.Message):
    __slots__ = ("name", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: float
    def __init__(self, name: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...

class Prediction(_message.Message):
    __slots__ = ("solver", "seconds", "chance")
    SOLVER_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    CHANCE_FIELD_NUMBER: _ClassVar[int]
    solver: str
    seconds: float
    chance: float
    def __init__(self, solver: _Optional[str] = ..., seconds: _Optional[float] = ..., chance: _Optional[float] = ...) -> None: ...

class Neighbour(_message.Message):
    __slots__ = ("name", "weight", "solver", "seconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SOLVER_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    weight: float
    solver: str
    seconds: float
    def __init__(self, name: _Optional[str] = ..., weight: _Optional[float] = ..., solver: _Optional[str] = ..., seconds: _Optional[float] = ...) -> None: ...

class PlannedStep(_message.Message):
    __slots__ = ("stage", "name", "seconds")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    stage: Stage
    name: str
    seconds: float
    def __init__(self, stage: _Optional[_Union[Stage, str]] = ..., name: _Optional[str] = ..., seconds: _Optional[float] = ...) -> None: ...

class ExplainResponse(_message.Message):
    __slots__ = ("bundle", "features", "predictions", "plan", "warnings", "satisfiable", "similar")
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    PREDICTIONS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    SATISFIABLE_FIELD_NUMBER: _ClassVar[int]
    SIMILAR_FIELD_NUMBER: _ClassVar[int]
    bundle: str
    features: _containers.RepeatedCompositeFieldContainer[Feature]
    predictions: _containers.RepeatedCompositeFieldContainer[Prediction]
    plan: _containers.RepeatedCompositeFieldContainer[PlannedStep]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    satisfiable: float
    similar: _containers.RepeatedCompositeFieldContainer[Neighbour]
    def __init__(self, bundle: _Optional[str] = ..., features: _Optional[_Iterable[_Union[Feature, _Mapping]]] = ..., predictions: _Optional[_Iterable[_Union[Prediction, _Mapping]]] = ..., plan: _Optional[_Iterable[_Union[PlannedStep, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ..., satisfiable: _Optional[float] = ..., similar: _Optional[_Iterable[_Union[Neighbour, _Mapping]]] = ...) -> None: ...
