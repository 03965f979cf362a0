/* The mps2-an385: code at 0, RAM at 0x20000000, and 16 MB more that stand in for data flash. */
MEMORY {
    CODE (rx) : ORIGIN = 0, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}
ENTRY(board_reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > CODE
    /* QEMU loads this where it runs, and starts with RAM at zero. */
    .data : { *(.data*) } > RAM
    .bss : { *(.bss*) *(COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}

board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
board_stack = board_stack_top - 16K;
board_flash = 0x21000000;
board_timer = 0x40000000;
