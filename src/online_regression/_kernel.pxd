# The C types of _kernel.py. Locals that are not listed are inferred.
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from "<math.h>" nogil:
    double exp2(double)
    double sqrt(double)

cdef extern from "Python.h":
    Py_buffer* buffer_of "PyMemoryView_GET_BUFFER"(object)
    double double_in "PyFloat_AS_DOUBLE"(object)
    int64_t int64_in "PyLong_AsLongLongAndOverflow"(object, int* overflow) except? -1
    ctypedef struct PyMethodDef
    ctypedef struct PyMethodDescrObject:
        PyMethodDef* d_method
    object new_method "PyDescr_NewMethod"(type, PyMethodDef*)
    unsigned long get_ident "PyThread_get_thread_ident"()

ctypedef (double, double) pair
ctypedef (double, double, double, double, double, double) sums

ctypedef const int32_t[::1] int32_view
ctypedef const int64_t[::1] int64_view
ctypedef int64_t[::1] counts
ctypedef fused number:
    double
    float
    int32_t

cdef enum:
    FULL, LINE, SLOPE
cdef enum:
    USABLE, SKIPPED, REFUSED
cdef enum:
    IN_PLACE, FLOAT64, FLOAT32, INT32, INT64
cdef enum:
    N, WEIGHT, X, Y, X_LO, Y_LO, SXX, SXY, SSE, SLOT

cdef double NAN, INF, LEAST, TINY, FLOOR, CEILING, FORGOTTEN
cdef int64_t MOST_ROWS, LOW_32_BITS
cdef uint64_t LOW_64_BITS, EXACT_INTEGERS
cdef Py_ssize_t BLOCK, STRETCH
cdef object ZEROS, NO_LOCK
cdef dict _LOSSLESS, FORMAT_KINDS

@cython.locals(is_wide=int)
cpdef pair split(value)
cdef pair _split_other(value)
@cython.locals(upper=int32_t, lower=uint32_t)
cdef pair _split_int64(int64_t value) noexcept nogil
cdef pair _two_sum(double a, double b) noexcept nogil
cdef double _product_error(double a, double b) noexcept nogil
cdef double _difference(double a, double a_lo, double b, double b_lo) noexcept nogil


cdef class Event:
    cdef public double x, y, x_lo, y_lo, weight, at, at_lo  # paired as in Moments, or loading them stalls

    @cython.locals(twin=Event)
    cdef inline Event copy(self)

cdef bint _is_finite(Event event) noexcept nogil
cdef bint _are_moderate(double x, double y, double weight) noexcept
cdef bint _is_moderate(Event event) noexcept
cdef bint _is_after(Event event, double at, double at_lo) noexcept
cdef bint _precedes(Event event, Event other) noexcept
@cython.locals(event=Event)
cpdef Event checked_event(x, y, weight, at)


cdef double _disagreement(double sxx, double sxy, double other_sxx, double other_sxy) noexcept nogil

@cython.final
cdef class Moments:
    cdef public int64_t n
    # In this order the compiler works on x and y as a pair, and `update` is quickest.
    cdef public double x, y, x_lo, y_lo, weight, weight_lo, sxx, sxx_lo, sxy, sxy_lo, sse_doubt, sse, sse_lo

    cdef inline void set(self, int64_t n, double weight, double x, double x_lo, double y, double y_lo,
                         double sxx, double sxy, double sse) noexcept nogil
    cdef inline void set_point(self, Event event) noexcept nogil
    cdef inline void clear(self) noexcept nogil
    cpdef void assign(self, Moments other) noexcept nogil
    @cython.locals(twin=Moments)
    cpdef Moments copy(self)
    cdef inline bint _join(self, Moments base, int64_t n, double weight, double x, double x_lo, double y, double y_lo,
                           double sxx, double sxy, double sse, int detail) noexcept nogil
    cdef inline bint _join_ordered(self, Moments heavy, Moments light, int detail) noexcept nogil
    cdef inline bint become_union(self, Moments first, Moments second, int detail) noexcept nogil
    cpdef bint absorb(self, Moments other) noexcept nogil
    cdef inline bint add(self, double x, double x_lo, double y, double y_lo, double weight, int detail) except -1
    @cython.locals(point=Moments)
    cdef bint _add_unusual(self, double x, double x_lo, double y, double y_lo, double weight) except -1
    cdef inline bint push(self, Event event) except -1
    cdef void scale(self, double factor) noexcept
    cpdef double ss_model(self) noexcept
    cpdef double ss_total(self) noexcept
    cdef inline double slope(self) noexcept
    cpdef inline double height(self, double x, double x_lo, double y, double y_lo) noexcept
    cdef inline double intercept(self) noexcept

cdef double _least_pull(Moments moments, double x_lo) noexcept

@cython.final
cdef class Basis:
    cdef readonly Moments moments, squared
    cdef readonly double count, count_squared
    cdef public double scale, slope, intercept, ss_x, ss_total, ss_model, sse, df, divisor, spread, pivot, pivot_error

    cdef describe(self, Moments moments, Moments squared, double count, double count_squared)

@cython.locals(basis=Basis)
cpdef Basis plain_basis(Moments moments)


cdef class Ageing:
    cdef public double span, span_lo, now, now_lo
    cdef public bint timed
    cdef public int64_t dropped

    cdef bint push(self, Event event) except -1
    cpdef Moments current(self)
    cpdef int advance(self, double at, double at_lo) except -1
    cdef inline int tick(self, Event event) except -1
    cdef int expire(self) except -1
    cdef inline void copy_clock(self, Ageing other) noexcept

cdef class Decay(Ageing):
    cdef readonly Moments moments, squared
    cdef public double count, count_squared, landmark, landmark_lo

    cdef void move_landmark(self, double at, double at_lo) noexcept
    cdef int expire(self) except -1
    cdef void _settle(self, double x, double x_lo, double y, double y_lo) noexcept
    cdef bint push(self, Event event) except -1
    cpdef bint absorb(self, Decay other) except -1
    cpdef assign(self, Decay other)
    cpdef Decay copy(self)
    cpdef Moments current(self)

cdef double _half_lives_to(Decay decay, double at, double at_lo) noexcept

@cython.final
cdef class Run:
    cdef readonly list events, summaries
    cdef readonly Py_ssize_t size

@cython.locals(run=Run)
cdef Run _run(list events, list summaries, Py_ssize_t size)
@cython.locals(event=Event, summary=Moments)
cpdef Run summarised_run(list events)
@cython.locals(event=Event, index=Py_ssize_t)
cpdef bint is_newest_first(list events) except -1

cdef class Window(Ageing):
    cdef readonly list runs
    cdef list recent
    cdef Py_ssize_t borrowed
    cdef Event oldest
    cdef Moments recent_summary, union
    cdef double cutoff, cutoff_lo

    cdef bint push(self, Event event) except -1
    cdef inline bint is_alive(self, Event event) noexcept
    cpdef bint could_hold(self, Event event) noexcept
    cpdef list recent_events(self)
    cpdef int hold(self, Event event) except -1
    @cython.locals(run=Run, index=Py_ssize_t)
    cdef int expire(self) except -1
    @cython.locals(run=Run, event=Event, events=list)
    cdef _seal(self)
    @cython.locals(run=Run, event=Event, events=list)
    cpdef bint absorb(self, Window other) except -1
    @cython.locals(run=Run)
    cpdef Window copy(self)
    @cython.locals(run=Run)
    cpdef Moments current(self)


cdef class NoLock:
    cdef Py_ssize_t depth

    cdef inline bint is_free(self) noexcept
    cdef int acquire(self) except -1
    cdef int release(self) except -1

cdef class QuickLock(NoLock):
    cdef unsigned long owner
    cdef Py_ssize_t waiting
    cdef object gate

    cdef int acquire(self) except -1
    cdef int release(self) except -1

cdef class Stream:
    cdef public object _state
    cdef readonly NoLock _lock

cdef class Accumulator(Stream):
    pass

cdef class AgeingAccumulator(Stream):
    pass

@cython.locals(ageing=Ageing)
cdef Moments _guarded_moments(Stream stream)
cdef Moments _moments(Stream stream)
cdef bint _add(Stream stream, double x, double x_lo, double y, double y_lo, double weight) except -1
cdef bint _add_floats(Stream stream, double x, double y, double weight) except -1
cdef bint _absorb(Stream stream, Stream other) except -1
@cython.locals(state=Ageing)
cdef _push(Stream stream, Event event, bint has_time)


cpdef new_doubles(Py_ssize_t length)
cdef void* _address(view) noexcept
cdef double* _from(double* doubles, Py_ssize_t start) noexcept nogil
cdef void _widen(number* source, Py_ssize_t start, Py_ssize_t count, Py_ssize_t stride, double* high) noexcept nogil
@cython.locals(bits=uint64_t, value=uint64_t)
cdef bint _widen_exactly(int64_t* source, Py_ssize_t start, Py_ssize_t count, double* high) noexcept nogil
cdef void _widen_int64(int64_t* source, Py_ssize_t start, Py_ssize_t count, double* high, double* low) noexcept nogil

@cython.final
cdef class Column:
    cdef object values
    cdef list items
    cdef Py_ssize_t first_item
    cdef readonly Py_ssize_t length
    cdef object lows, missing, scratch_view
    cdef int kind
    cdef bint is_wide
    cdef double earlier_mean
    cdef Py_ssize_t stride
    cdef void* source
    cdef char* mask
    cdef (double*) high, low, low_source, zeros, scratch

    cdef void load(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil
    cdef void measure_from(self, double centre, double centre_lo, Py_ssize_t count, double* distances) noexcept nogil
    cdef bint is_constant(self, Py_ssize_t count) noexcept nogil
    cdef inline double expected_mean(self, double last_mean) noexcept nogil

cpdef bint is_readable(view) except -1
@cython.locals(rest=double, i=Py_ssize_t, column=Column)
cpdef Column column_of(list items, Py_ssize_t start, Py_ssize_t count, name, Py_ssize_t first_index)

@cython.final
cdef class Rows(Event):
    cdef readonly Column xs, ys, weights, times
    cdef readonly Py_ssize_t length, first_index
    cdef readonly bint skip
    cdef Py_ssize_t start, stop
    cdef bint weighted, timed
    cdef double fetched

    cdef void load(self, Py_ssize_t start) noexcept nogil
    @cython.locals(infinite=bint)
    cdef inline int seek(self, Py_ssize_t row) noexcept nogil
    cdef inline void put(self, Py_ssize_t index, Event event) noexcept nogil
    cpdef error(self, Py_ssize_t row)
    cpdef inline bint is_usable(self, Py_ssize_t row) except -1

@cython.locals(x_column=Column, y_column=Column, weight_column=Column)
cpdef Rows small_rows(xs, ys, weights, bint skip)
cdef Column _small_column(column, name)

@cython.locals(sw="double[8]", sx="double[8]", se="double[8]", sxx="double[8]", sxe="double[8]", see="double[8]")
cdef sums _sum_block(double* xs, double* ys, double* weights, bint weighted, Py_ssize_t count,
                     double x, double y, double slope) noexcept nogil
# The arrays hold BLOCK values.
@cython.locals(x_distances="double[512]", y_distances="double[512]", xs="double*", ys="double*")
cdef sums _sum_from_line(Rows rows, Py_ssize_t count, double x, double x_lo, double y, double y_lo,
                         double slope) noexcept nogil
cdef double _total(double* lanes) noexcept nogil
cdef bint _summarise_block(Rows rows, Py_ssize_t count, Moments block) noexcept nogil
cdef Py_ssize_t _absorb_loaded(Rows rows, Py_ssize_t count, Moments block, Moments total) noexcept nogil
cdef Py_ssize_t _absorb_singly(Rows rows, Py_ssize_t start, Py_ssize_t stop,
                               Moments total, Moments point) noexcept nogil
@cython.locals(count=Py_ssize_t)
cdef Py_ssize_t _keep_usable(Rows rows, Rows kept) noexcept nogil
cdef Py_ssize_t _absorb_rows(Rows rows, Py_ssize_t start, Rows kept, Moments total, Moments block, Moments point,
                             Moments trial) noexcept nogil
cdef Rows _blank_rows(Py_ssize_t length, Rows like)
cpdef Moments summarise(Rows rows)
@cython.locals(are_summaries=bint, are_few=bint, start=Py_ssize_t, stop=Py_ssize_t, by_code=Rows)
cpdef feed(Rows rows, list states, const int64_t[::1] codes)
@cython.locals(ageing=Ageing, code=Py_ssize_t)
cdef _push_each(Rows rows, Py_ssize_t start, Py_ssize_t stop, list states, const int64_t[::1] codes)
@cython.locals(starts=counts, ends=counts, code=Py_ssize_t)
cdef bint _absorb_sorted(Rows rows, Py_ssize_t start, Py_ssize_t stop, list summaries, const int64_t[::1] codes,
                         Rows by_code) except -1
cdef double _fetch(list summaries, const int64_t[::1] codes, Py_ssize_t start, Py_ssize_t stop) noexcept

@cython.final
cdef class KeyTable:
    cdef int64_t[::1] slots
    cdef uint64_t mask, size

    @cython.locals(index=uint64_t, rest=uint64_t)
    cdef inline Py_ssize_t _slot(self, int64_t key) noexcept
    @cython.locals(i=Py_ssize_t)
    cdef _grow(self)
    @cython.locals(row=Py_ssize_t, key=int64_t, code=int64_t, narrow=bint,
                   narrow_keys=int32_view, wide_keys=int64_view)
    cpdef encode(self, keys, int64_t[::1] codes, code_of)

@cython.final
cdef class Roller:
    cdef Py_ssize_t size, min_n, position
    cdef Moments head, tail, union
    cdef object memory
    cdef double* slots

    @cython.locals(index=Py_ssize_t)
    cdef inline int _end_lap(self, int detail) except -1
    @cython.locals(i=Py_ssize_t, row=Py_ssize_t)
    cdef inline int _roll_block(self, Rows rows, double[::1] slopes, double[::1] intercepts, visit,
                                int detail) except -1
    @cython.locals(start=Py_ssize_t)
    cpdef roll(self, Rows rows, double[::1] slopes, double[::1] intercepts, visit)
