package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	storageFileName = "worldmesh.db"
	// draftMark and a random number follow that name while the file is being made.
	draftMark = ".draft-"
)

// Windows has its own numbers for a full disk, which package syscall does not name.
const (
	windowsHandleDiskFull syscall.Errno = 39
	windowsDiskFull       syscall.Errno = 112
)

// OpenFile opens the embedded storage in a folder, creating both if need be. One process holds a folder at a time,
// and its nodes share the value returned.
func OpenFile(dir string) (Storage, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	path := filepath.Join(dir, storageFileName)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createStorageFile(path); err != nil {
			return nil, err
		}
	}
	s, err := openStorageFile(path, false)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir) // a draft that stays does no harm
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), storageFileName+draftMark) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	// A new file is durable only once its name is. Not every system can sync a folder.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return s, nil
}

// createStorageFile gives a new store its name only once it is whole, so that a short file always means damage and
// never a crash at the first start.
func createStorageFile(path string) error {
	draft := path + draftMark + strconv.FormatUint(randomToken(), 10)
	defer os.Remove(draft)
	s, err := openStorageFile(draft, false)
	if err == nil {
		err = s.Close()
	}
	if err == nil && os.Link(draft, path) == nil {
		return nil
	}
	if _, missing := os.Lstat(path); missing == nil {
		return nil // another process was first, and a rename would have replaced its file
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path) // the file system has no links
}

// InspectFile opens the storage in a folder that no process is serving, and changes nothing in it. It fails with
// [ErrNoStore] if there is none.
func InspectFile(dir string) (StorageReader, error) {
	path := filepath.Join(dir, storageFileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s", ErrNoStore, dir)
	}
	s, err := openStorageFile(path, true)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func openStorageFile(path string, readOnly bool) (*fileStorage, error) {
	if stat, err := os.Stat(path); err == nil && stat.Size() == 0 { // bbolt would take it for a new file
		return nil, fmt.Errorf("%s: %w: it is empty: restore a backup, or remove it to start a new world",
			path, ErrDamaged)
	}
	s := &fileStorage{path: path}
	s.writes.run = s.writeBatch
	err := s.guard(func() (err error) {
		// The free list stays on disk: rebuilding it walks the file in a goroutine whose panic nobody could recover.
		s.db, err = bolt.Open(s.path, 0o600, &bolt.Options{
			Timeout: time.Nanosecond, ReadOnly: readOnly, FreelistType: bolt.FreelistMapType, NoStatistics: true,
		})
		if err != nil {
			return err
		}
		if err = s.db.View(s.checkLayout); errors.Is(err, ErrNoStore) && !readOnly {
			return s.db.Update(createFileLayout)
		}
		return err
	})
	if err == nil {
		return s, nil
	}
	if s.db != nil {
		s.db.Close()
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("the data folder %s is in use by another process: stop it, or use another folder",
			filepath.Dir(path))
	}
	return nil, err
}

func (s *fileStorage) checkLayout(tx *bolt.Tx) error {
	stat, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if stat.Size() < tx.Size() {
		return fmt.Errorf("%w: it was cut from %d bytes to %d", ErrDamaged, tx.Size(), stat.Size())
	}
	if name, _ := tx.Cursor().First(); name == nil && tx.ID() <= 1 {
		return ErrNoStore
	}
	if tx.Bucket(fileStoreBucket) == nil {
		return fmt.Errorf("%w, or is another program's file", ErrDamaged)
	}
	format, err := fileTx{tx}.number(fileFormatKey)
	if err != nil {
		return err
	}
	stage, err := fileTx{tx}.stage()
	s.pass.set(storageStage{timeline: stage.timeline})
	return errors.Join(checkStorageFormat(format), err)
}

func createFileLayout(tx *bolt.Tx) error {
	for _, name := range [][]byte{fileStoreBucket, fileHeadsBucket, fileLogsBucket, fileMetaBucket, fileRecordsBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	t := fileTx{tx}
	return errors.Join(t.setNumber(fileFormatKey, storageFormat), t.setNumber(fileIDsKey, 0), t.newGeneration())
}

// guard runs code that touches the file, and says what its failure means. bbolt trusts the pages that it maps, so
// damage shows as a panic or a memory fault.
func (s *fileStorage) guard(touch func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: %w: restore a backup (%v)", s.path, ErrDamaged, cause)
		}
	}()
	if err = touch(); err == nil {
		return nil
	}
	// bbolt passes some causes on as text alone.
	says := func(cause error) bool { return strings.Contains(err.Error(), cause.Error()) }
	switch {
	case says(syscall.ENOSPC), says(syscall.EDQUOT), says(syscall.EFBIG),
		runtime.GOOS == "windows" && (says(windowsDiskFull) || says(windowsHandleDiskFull)):
		return fmt.Errorf("%s: %w: free some disk space (%w)", s.path, ErrFull, err)
	case says(bolterrors.ErrInvalid), says(bolterrors.ErrChecksum), says(bolterrors.ErrVersionMismatch),
		strings.Contains(err.Error(), "file size too small"):
		return fmt.Errorf("%s: %w: restore a backup (%w)", s.path, ErrDamaged, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}
