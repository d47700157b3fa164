package loopback

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CopyFile is [Transfer] from one regular file to another. It writes beside
// dst and renames, so dst appears only when it is whole and checked, and an
// error leaves an existing dst as it was. A dst that is a symbolic link is
// followed, and one that exists keeps its permissions. progress, unless nil,
// is told the bytes written and the size of src.
func CopyFile(ctx context.Context, cfg Config, dst, src string, progress func(done, size int64)) (Result, error) {
	srcInfo, err := statRegular(src)
	if err != nil {
		return Result{}, err
	}
	target, old, err := resolve(dst)
	if err != nil {
		return Result{}, err
	}
	if old != nil && os.SameFile(srcInfo, old) {
		return Result{}, fmt.Errorf("%q and %q are the same file", src, dst)
	}
	in, err := os.Open(src)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = in.Close() }() // only read

	temp := filepath.Join(filepath.Dir(target), ".rcdemo-"+rand.Text())
	out, err := os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, cmp.Or(old, srcInfo).Mode().Perm())
	if err != nil {
		return Result{}, blame(err, temp, dst)
	}
	r, err := Transfer(ctx, cfg, out, in, func(done int64) {
		if progress != nil {
			progress(done, srcInfo.Size())
		}
	})
	if err == nil && old != nil {
		err = out.Chmod(old.Mode().Perm()) // whatever the umask took away
	}
	if err == nil {
		err = out.Sync()
	}
	if err = cmp.Or(err, out.Close(), context.Cause(ctx)); err == nil {
		err = os.Rename(temp, target)
	}
	if err != nil {
		return r, errors.Join(blame(err, temp, dst), os.Remove(temp))
	}
	return r, nil
}

// resolve returns the path that dst leads to, and the file there, if any.
func resolve(dst string) (target string, old fs.FileInfo, err error) {
	if _, err := os.Lstat(dst); errors.Is(err, fs.ErrNotExist) && dst != "" {
		return dst, nil, nil
	}
	if old, err = statRegular(dst); err != nil {
		return "", nil, err
	}
	target, err = filepath.EvalSymlinks(dst)
	return target, old, err
}

func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%q is a directory, not a file", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a regular file", path)
	}
	return info, nil
}

// blame makes an error about the temporary file name the one the user chose.
func blame(err error, temp, dst string) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) && pathErr.Path == temp {
		pathErr.Path = dst
	}
	return err
}
