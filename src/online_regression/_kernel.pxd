# The C types of _kernel.py. Locals that are not listed are inferred.
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from "<math.h>" nogil:
    double exp2(double)
    double sqrt(double)

ctypedef (double, double) pair
ctypedef (double, double, double, double, double, double) sums

ctypedef const double[:] strided_view
ctypedef const float[::1] float_view
ctypedef const int32_t[::1] int32_view
ctypedef const int64_t[::1] int64_view
ctypedef fused narrow_view:
    strided_view
    float_view
    int32_view

cdef double NAN, INF, LEAST, TINY, FLOOR, CEILING, FORGOTTEN
cdef int64_t MOST_ROWS, LOW_32_BITS
cdef uint64_t LOW_64_BITS, GOLDEN_RATIO
cdef Py_ssize_t BLOCK
cdef int USABLE, SKIPPED, REFUSED, IN_PLACE, STRIDED, FLOAT32, INT32, INT64
cdef const double[::1] ZEROS, ONES
cdef object _NO_LOCK

cpdef pair split(value)
@cython.locals(upper=int32_t, lower=uint32_t)
cdef inline pair _split_int64(int64_t value) noexcept nogil
cdef inline pair _two_sum(double a, double b) noexcept nogil
cdef inline double _product_error(double a, double b) noexcept nogil
cdef inline double _difference(double a, double a_lo, double b, double b_lo) noexcept nogil


cdef class Event:
    cdef public double at, at_lo, weight, x, x_lo, y, y_lo

    cdef inline bint is_finite(self) noexcept nogil
    cdef inline bint is_moderate(self) noexcept
    @cython.locals(twin=Event)
    cdef inline Event copy(self)
    cdef inline bint is_after(self, double at, double at_lo) noexcept
    cdef inline bint precedes(self, Event other) noexcept

@cython.locals(event=Event)
cpdef Event checked_event(x, y, weight, at)


cdef inline double _disagreement(double sxx, double sxy, double other_sxx, double other_sxy) noexcept nogil

@cython.final
cdef class Moments:
    cdef public int64_t n
    cdef public double weight, weight_lo, x, x_lo, y, y_lo, sxx, sxx_lo, sxy, sxy_lo, sse, sse_lo, sse_doubt

    cdef inline void set(self, int64_t n, double weight, double x, double x_lo, double y, double y_lo,
                         double sxx, double sxy, double sse) noexcept nogil
    cdef inline void set_point(self, Event event) noexcept nogil
    cdef inline void clear(self) noexcept nogil
    cpdef void assign(self, Moments other) noexcept nogil
    @cython.locals(twin=Moments)
    cpdef Moments copy(self)
    cdef inline bint _join(self, Moments base, int64_t n, double weight, double x, double x_lo, double y, double y_lo,
                           double sxx, double sxy, double sse) noexcept nogil
    cdef inline bint become_union(self, Moments heavy, Moments light) noexcept nogil
    cpdef bint absorb(self, Moments other) noexcept nogil
    @cython.locals(point=Moments)
    cdef inline bint add(self, double x, double x_lo, double y, double y_lo, double weight) except -1
    cdef inline bint push(self, Event event) except -1
    cdef void scale(self, double factor) noexcept
    cpdef double ss_model(self) noexcept
    cpdef double ss_total(self) noexcept
    cdef inline double slope(self) noexcept
    cpdef double height(self, double x, double x_lo, double y, double y_lo) noexcept
    cdef inline double intercept(self) noexcept

@cython.final
cdef class Basis:
    cdef readonly Moments moments, squared
    cdef readonly double count, count_squared
    cdef public double scale, slope, intercept, ss_x, ss_total, ss_model, sse, df, divisor, spread, pivot, pivot_error

    cdef describe(self, Moments moments, Moments squared, double count, double count_squared)

@cython.locals(basis=Basis)
cpdef Basis plain_basis(Moments moments)


cdef class Ageing:
    cdef public double span, now, now_lo
    cdef public bint timed
    cdef public int64_t dropped

    cdef bint push(self, Event event) except -1
    cpdef Moments current(self)
    cpdef void advance(self, double at, double at_lo) except *
    cdef inline void tick(self, Event event) except *
    cpdef void expire(self) except *
    cdef inline void copy_clock(self, Ageing other) noexcept

cdef class Decay(Ageing):
    cdef readonly Moments moments, squared
    cdef public double count, count_squared, landmark, landmark_lo

    cpdef double half_lives_to(self, double at, double at_lo) noexcept
    cdef void move_landmark(self, double at, double at_lo) noexcept
    cpdef void expire(self) except *
    cdef void _settle(self, Event event) except *
    cdef bint push(self, Event event) except -1
    cpdef bint absorb(self, Decay other) except -1
    cpdef assign(self, Decay other)
    cpdef Decay copy(self)
    cpdef Moments current(self)

@cython.final
cdef class Run:
    cdef readonly list events, summaries
    cdef readonly Py_ssize_t size

@cython.locals(event=Event)
cpdef Run summarised_run(list events)

cdef class Window(Ageing):
    cdef readonly list recent, runs
    cdef Event oldest
    cdef Moments recent_summary, union
    cdef double cutoff, cutoff_lo

    cdef bint push(self, Event event) except -1
    cdef inline bint is_alive(self, Event event) noexcept
    cpdef bint could_hold(self, Event event) noexcept
    cpdef void hold(self, Event event) except *
    @cython.locals(run=Run, index=Py_ssize_t)
    cpdef void expire(self) except *
    @cython.locals(run=Run, event=Event, events=list)
    cdef _seal(self)
    @cython.locals(run=Run, event=Event, events=list)
    cpdef bint absorb(self, Window other) except -1
    @cython.locals(run=Run)
    cpdef Window copy(self)
    @cython.locals(run=Run)
    cpdef Moments current(self)


cdef class Stream:
    cdef public object _state
    cdef readonly object _lock

    @cython.locals(ageing=Ageing)
    cdef inline Moments _moments(self)

cdef class Accumulator(Stream):
    cdef inline bint _absorb(self, Accumulator other) except -1

cdef class AgeingAccumulator(Stream):
    @cython.locals(state=Ageing)
    cdef inline _push(self, Event event, bint has_time)


cpdef new_doubles(Py_ssize_t length)
cdef inline double* _from(const double[::1] view, Py_ssize_t start) noexcept nogil
cdef void _widen(narrow_view source, Py_ssize_t start, Py_ssize_t count, double* high) noexcept nogil
cdef void _widen_int64(const int64_t[::1] source, Py_ssize_t start, Py_ssize_t count,
                       double* high, double* low) noexcept nogil

@cython.final
cdef class Column:
    cdef readonly object values
    cdef readonly list items
    cdef readonly Py_ssize_t length
    cdef int kind
    cdef bint has_lows, has_missing
    cdef double* high
    cdef double* low
    cdef const double[::1] doubles, lows, scratch
    cdef strided_view strided
    cdef float_view floats
    cdef int32_view int32s
    cdef const int64_t[::1] int64s
    cdef const unsigned char[::1] missing

    cdef inline bint is_wide(self) noexcept nogil
    cdef void load(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil
    cdef bint is_constant(self, Py_ssize_t count) noexcept nogil
    cdef inline pair rough_centre(self, Py_ssize_t count) noexcept nogil

@cython.locals(high="double[::1]", low="double[::1]", rest=double, i=Py_ssize_t)
cpdef Column column_of(list items, name, Py_ssize_t first_index)

@cython.final
cdef class Rows(Event):
    cdef readonly Column xs, ys, weights, times
    cdef readonly Py_ssize_t length, first_index
    cdef readonly bint skip
    cdef Py_ssize_t start, stop
    cdef bint weighted, timed

    cdef void load(self, Py_ssize_t start) noexcept nogil
    @cython.locals(infinite=bint)
    cdef inline int seek(self, Py_ssize_t row) noexcept nogil
    cpdef error(self, Py_ssize_t row)
    cpdef bint is_usable(self, Py_ssize_t row) except -1

@cython.locals(sw="double[4]", sx="double[4]", se="double[4]", sxx="double[4]", sxe="double[4]", see="double[4]")
cdef inline sums _sum_block(Rows rows, Py_ssize_t count, Moments line, double slope, bint general) noexcept nogil
cdef inline double _total(double* lanes) noexcept nogil
cdef bint _summarise_block(Rows rows, Py_ssize_t count, Moments block) noexcept nogil
cdef Py_ssize_t _absorb_loaded(Rows rows, Py_ssize_t count, Moments block, Moments total) noexcept nogil
cdef Py_ssize_t _absorb_singly(Rows rows, Py_ssize_t start, Py_ssize_t stop,
                               Moments total, Moments point) noexcept nogil
@cython.locals(count=Py_ssize_t)
cdef Py_ssize_t _keep_usable(Rows rows, Rows kept) noexcept nogil
cpdef Moments summarise(Rows rows)
@cython.locals(moments=Moments, ageing=Ageing, code=Py_ssize_t)
cpdef feed(Rows rows, list states, const int64_t[::1] codes)

@cython.final
cdef class KeyTable:
    cdef int64_t[::1] slots
    cdef int64_t bits, size

    @cython.locals(mixed=uint64_t, slot=Py_ssize_t)
    cdef inline Py_ssize_t _slot(self, int64_t key) noexcept
    @cython.locals(i=Py_ssize_t)
    cdef _grow(self)
    @cython.locals(row=Py_ssize_t, key=int64_t, code=int64_t, narrow=bint,
                   narrow_keys=int32_view, wide_keys=int64_view)
    cpdef encode(self, keys, int64_t[::1] codes, code_of)

@cython.final
cdef class Roller:
    cdef Py_ssize_t size, min_n, position
    cdef Moments head, union
    cdef list tails

    @cython.locals(tail=Moments)
    cdef inline int _step(self, Rows rows, Py_ssize_t row) except -1
    cpdef roll(self, Rows rows, double[::1] slopes, double[::1] intercepts, visit)
