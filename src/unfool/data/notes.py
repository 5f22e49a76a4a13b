"""Notes that a paper must repeat. They are plain text, whose type says what kind of thing was left out."""


class RowsLeftOut(str):
    __slots__ = ()


class ColumnsLeftOut(str):
    __slots__ = ()
