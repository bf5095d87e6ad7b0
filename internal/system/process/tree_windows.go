package process

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a job object. The system ends its processes when the handle closes, however this process dies.
type tree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd) (*tree, error) {
	// Suspended, so that the child cannot start a process before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if err := wrapBatchFile(cmd); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job}
	if err := cmd.Start(); err != nil {
		t.release()
		return nil, err
	}
	if err := t.adopt(uint32(cmd.Process.Pid)); err != nil { //nolint:gosec // a process id is 32 bits
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *tree) adopt(pid uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil { //nolint:gosec // the API takes an address
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.Close(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume has to search for the main thread, because os/exec closes its handle.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.Close(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(snapshot, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(snapshot, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.Close(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

// refresh counts the processes that still run.
func (t *tree) refresh() int {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	_ = windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil) //nolint:gosec // the API takes an address
	return int(accounting.active)
}

// terminate is kill: Windows has no gentler signal for a process without a console or window.
func (t *tree) terminate() { t.kill() }

func (t *tree) kill() { _ = windows.TerminateJobObject(t.job, 1) }

func (t *tree) release() { _ = windows.Close(t.job) }
