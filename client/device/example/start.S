/* The vector table, and the two things that C cannot say. */
    .syntax unified
    .thumb

    .section .vectors, "a"
    .word board_stack_top, board_reset, board_fault, board_fault

    .text
    .global board_call, board_stack_pointer
    .thumb_func
board_call:
    bkpt 0xab
    bx lr

    .thumb_func
board_stack_pointer:
    mov r0, sp
    bx lr
