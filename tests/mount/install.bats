#!/usr/bin/env bats
# The Debian package, unpacked outside the checkout.
# bats file_tags=unsanitized

load helpers

setup_file() {
    export PACKAGE ROOT=$BATS_FILE_TMPDIR/root
    PACKAGE=$(GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid \
        "$REPOSITORY/fs/packaging/make-deb" "$DICTFS_BUILD" "$BATS_FILE_TMPDIR")
    dpkg-deb --extract "$PACKAGE" "$ROOT"
}

setup() {
    setup_work
    PATH=$ROOT/usr/bin:/usr/sbin:/usr/bin:/sbin:/bin
    printf 'code,name\nDE,Germany\nFR,France\n' >countries.csv
}

# The page's source, less the escapes of its hyphens.
man_page() {
    zcat "$ROOT/usr/share/man/man1/$1.1.gz" | tr -d '\134'
}

# offered COMMAND WORD...: what the completion offers for the last word.
offered() {
    # shellcheck source=fs/packaging/completion.bash
    source "$ROOT/usr/share/bash-completion/completions/$1"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    "_$1" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "the package's programs load, look up and check a store" {
    mount_dictfs store
    same "$(readlink "/proc/$DAEMON/exe")" "$(realpath "$ROOT/usr/bin/dictfs")"
    cp countries.csv mnt/
    echo IT,Italy | dictctl load mnt/countries -
    restart_dictfs
    holds mnt/countries/keys/DE Germany
    holds mnt/countries/keys/IT Italy
    unmount_dictfs
    dictctl check store
}

# example LANGUAGE: the README's block of that language.
example() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/ { /^\`\`\`/!p }" "$REPOSITORY/README.md"
}

@test "the README's programs build and run against the package" {
    local folder flags
    folder=$(dirname "$(find "$ROOT" -name libdictfs.so)")
    read -ra flags < <(PKG_CONFIG_LIBDIR=$folder/pkgconfig PKG_CONFIG_SYSROOT_DIR=$ROOT \
        pkg-config --cflags --libs dictfs)
    example c >country.c
    example python >country.py
    cc -Wall -Wextra -Werror country.c "${flags[@]}" -o country
    mount_dictfs
    cp countries.csv mnt/
    export LD_LIBRARY_PATH=$folder PYTHONPATH=$ROOT/usr/lib/python3/dist-packages
    same "$(./country)" Germany
    same "$(python3 country.py)" Germany
}

@test "the library's man page names every function of its header" {
    local functions function
    functions=$(grep -oP '^[a-z].*\b\Kdictfs_\w+(?=\()' "$ROOT/usr/include/dictfs.h")
    [[ $functions == *dictfs_get* ]]
    for function in $functions; do
        zcat "$ROOT/usr/share/man/man3/libdictfs.3.gz" | grep -F "$function" || fail "no $function"
    done
}

@test "the package depends on fusermount3 and on its libraries, and on no build tool" {
    local package depends
    depends=" $(dpkg-deb --field "$PACKAGE" Depends | tr , ' ') "
    for package in fuse3 libbz2-1.0 libc6 libfuse3-3 liblzma5 libzstd1 zlib1g; do
        [[ $depends == *" $package "* ]] || fail "no $package in$depends"
    done
    [[ $depends != *-dev* && $depends != *cmocka* ]]
}

# mount(8) looks for the program on a standard PATH, so the package's is put there, in a mount
# namespace that ends with the test.
@test "an fstab line mounts a store that keeps its rows" {
    local private=(unshare --mount)
    ((EUID == 0)) || private+=(--map-root-user)
    echo "$WORK/store $MNT fuse.dictfs defaults,nofail,noatime,work_mem=32M 0 0" >fstab
    timeout "$DEADLINE" "${private[@]}" sh -e >seen 3>&- <<'END'
        trap 'umount mnt 2>/dev/null || true' EXIT
        mount --bind "$ROOT/usr/bin" /usr/local/bin
        mount -T fstab "$PWD/mnt"
        cp countries.csv mnt/
        umount mnt
        mount -T fstab "$PWD/mnt"
        cat mnt/countries/keys/FR
        grep '^work_mem ' mnt/stats
END
    holds seen $'France\nwork_mem 33554432'
}

@test "the service's command mounts its store" {
    local unit=$ROOT/usr/lib/systemd/system/dictfs@.service command
    command=$(sed -n "s|/var/lib/dictfs/%i|store|; s|/mnt/dictfs/%i|mnt|; s/^ExecStart=//p" "$unit")
    OPTIONS=threads=1 sh -c "$command" 3>&-
    cp countries.csv mnt/
    holds mnt/countries/keys/DE Germany
    kill -TERM "$(stat_of mnt pid)"
    eventually dictctl check store
}

@test "the man pages and the completion know every option that --help shows" {
    local option options
    options=$(dictfs --help | grep -oE '\b[a-z_]+=[A-Z]' | tr -d '[:upper:]')
    [[ $options == *work_mem=* ]]
    for option in $options; do
        man_page dictfs | grep -F -- "$option" || fail "man lacks $option"
        same "$(offered dictfs -o "ro,${option%=}")" "ro,$option"
    done
    for option in $(dictctl --help | grep -oE -- '--[a-z-]+'); do
        man_page dictctl | grep -F -- "$option" || fail "man lacks $option"
        [[ $(offered dictctl load --)$(offered dictctl join --)$(offered dictctl --) == *"$option"* ]]
    done
}
