"""Notes that a verdict or a paper must repeat. They are plain text, whose type says what they are about."""


class RowsLeftOut(str):
    __slots__ = ()


class LockedOut(RowsLeftOut):
    __slots__ = ()


class ColumnsLeftOut(str):
    __slots__ = ()


class ValuesLeftOut(str):
    __slots__ = ()


class AboutHeader(str):
    __slots__ = ()


class LabelsChange(str):
    __slots__ = ()


class HowPrepared(str):
    __slots__ = ()


class Advice(str):
    __slots__ = ()
